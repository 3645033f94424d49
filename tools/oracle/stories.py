#!/usr/bin/env python3
"""Play scenarios on a real control plane with real kubectl (record), or hold podsim to that (check).

A story lists what to look at in its annotation oracle/checks, a line each: TIME APP VIEW. APP is a
pattern for the pods' label `app`. A VIEW that starts with `odds-` is a histogram over the matching apps.
"""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

from controlplane import ControlPlane, Object
from generate import ZONE
from kubelet import Kubelets, is_ready
from scenario import Scenario, seconds

ODDS_TOLERANCE = 0.15  # total variation distance; sampling error alone is about 0.05
Look = Callable[[str], list[Object]]


def describe(pods: list[Object], nodes: list[Object], view: str) -> str:
    zones = {node["metadata"]["name"]: node["metadata"]["labels"].get(ZONE) for node in nodes}
    unfinished = [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")]
    live = [pod for pod in unfinished if "deletionTimestamp" not in pod["metadata"]]
    hosts = [pod["spec"]["nodeName"] for pod in live if pod["spec"].get("nodeName")]
    places = Counter(zones.get(host) for host in hosts) if view.startswith("zone") else Counter(hosts)
    conditions = [c for pod in live for c in pod["status"].get("conditions", []) if c["type"] == "PodScheduled"]
    details = {
        "count": None,
        "node": dict(sorted(places.items(), key=str)),
        "zone": dict(sorted(places.items(), key=str)),
        "node-shape": sorted(places.values(), reverse=True),
        "zone-shape": sorted(places.values(), reverse=True),
        "names": sorted(pod["metadata"]["name"] for pod in live),
        "images": dict(sorted(Counter(pod["spec"]["containers"][0]["image"] for pod in live).items())),
        "message": sorted({c["message"] for c in conditions if c["status"] == "False"}),
    }[view]
    counts = {"ready": sum(map(is_ready, live)), "bound": len(hosts), "pending": len(live) - len(hosts),
              "terminating": len(unfinished) - len(live),
              "succeeded": sum(pod["status"]["phase"] == "Succeeded" for pod in pods)}  # fmt: skip
    words = [f"{count} {state}" for state, count in counts.items() if count] or ["no pods"]
    return ", ".join(words) + ("" if details is None else f": {json.dumps(details)}")


def observe(check: str, look: Look) -> list[str]:
    _, pattern, view = check.split()
    apps: dict[str, list[Object]] = {}
    for pod in look("Pod"):
        if fnmatch(app := pod["metadata"].get("labels", {}).get("app", ""), pattern):
            apps.setdefault(app, []).append(pod)
    nodes = look("Node")
    if view.startswith("odds-"):
        return [describe(pods, nodes, view.removeprefix("odds-")) for pods in apps.values()]
    return [describe([pod for pods in apps.values() for pod in pods], nodes, view)]


def checks(story: Scenario) -> list[str]:
    return list(story.annotations["oracle/checks"].splitlines())


def act(plane: ControlPlane, kubelets: Kubelets, step: Object) -> None:
    def kubectl(*words: str, text: str = "") -> subprocess.CompletedProcess[str]:
        done = subprocess.run(plane.kubectl(*words), input=text, capture_output=True, text=True, check=False)
        if done.returncode and not step.get("mayFail"):
            print(f"  kubectl {' '.join(words)}: {done.stderr.strip()[-300:]}", file=sys.stderr)
        return done

    if "apply" in step:
        kubectl("apply", "-f", "-", text=json.dumps({"apiVersion": "v1", "kind": "List", "items": step["apply"]}))
    elif "fail" in step:
        listed = kubectl("get", "nodes", "-o", "name", "-l", step["nodes"]["selector"]).stdout.split()
        names = {name.removeprefix("node/") for name in listed}
        kubelets.down |= names
        kubelets.finished.wait(seconds(step["fail"].get("for", "1h")))
        kubelets.down -= names
    else:
        for command in [step["kubectl"]] if isinstance(step["kubectl"], str) else step["kubectl"]:
            if kubectl(*shlex.split(command)).returncode:
                break


def play(story: Scenario) -> dict[str, list[str]]:
    with ControlPlane() as plane:
        plane.start_scheduler(story.config)
        plane.start_controllers()
        kubelets = Kubelets(plane, story.spec["timing"])
        kubelets.start()
        for node in story.nodes:
            plane.create(node)
        time.sleep(12)  # the controllers start one after another
        if story.objects:
            act(plane, kubelets, {"apply": story.objects})
        start, seen = time.monotonic(), {}
        for step in story.spec.get("timeline", []):
            timer = threading.Timer(seconds(step["at"]), act, (plane, kubelets, step))
            timer.daemon = True
            timer.start()
        for check in checks(story):
            time.sleep(max(0, start + seconds(check.split()[0]) - time.monotonic()))
            seen[check] = observe(check, plane.items)
        kubelets.finished.set()
        kubelets.join()
        return seen


def record(path: Path, runs: int) -> bool:
    story = Scenario(path)
    plays = [play(story) for _ in range(runs)]
    seen = {check: Counter(outcome for one in plays for outcome in one[check]) for check in checks(story)}
    unstable = [check for check, outcomes in seen.items() if "odds-" not in check and len(outcomes) > 1]
    print(path.stem, *([f"varies between real runs: {c}: {dict(seen[c])}" for c in unstable] or ["recorded"]), flush=True)
    if not unstable:
        path.with_suffix(".real.json").write_text(json.dumps(seen, indent=1) + "\n")
    return not unstable


def check(path: Path, podsim: str, seeds: int) -> bool:
    @cache
    def look(at: str, seed: int, kind: str) -> list[Object]:
        command = [podsim, "get", f"{kind.lower()}s", str(path), "--at", at, "--seed", str(seed), "-o", "json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
        return list(json.loads(done.stdout)["items"])

    faults = []
    for line, real in json.loads(path.with_suffix(".real.json").read_text()).items():
        odds = "odds-" in line
        try:
            looks = [partial(look, line.split()[0], seed) for seed in range(1, seeds * (5 if odds else 1) + 1)]
            ours = Counter(outcome for one in looks for outcome in observe(line, one))
        except subprocess.CalledProcessError as error:
            faults.append(f"podsim exited {error.returncode}: {error.stderr.strip()[:200]}")
            break
        shares = [(real.get(o, 0) / sum(real.values()), ours[o] / max(1, ours.total())) for o in {*real, *ours}]
        if sum(abs(a - b) for a, b in shares) / 2 > (ODDS_TOLERANCE if odds else 0):
            faults.append(f"{line}: real {real}, podsim {dict(ours)}")
    if faults:
        print(path.stem, *faults, sep="\n  ")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recorder, checker = commands.add_parser("record"), commands.add_parser("check")
    recorder.add_argument("--runs", type=int, default=3)
    checker.add_argument("podsim", help="the binary to check")
    checker.add_argument("--seeds", type=int, default=4)
    for command in (recorder, checker):
        command.add_argument("stories", nargs="+", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "record":
        results = [record(path, arguments.runs) for path in arguments.stories]
    else:
        results = [check(path, arguments.podsim, arguments.seeds) for path in arguments.stories]
        print(f"{sum(results)}/{len(results)} stories match the real control plane")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
