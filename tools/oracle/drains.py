#!/usr/bin/env python3
"""Dump a real cluster and drain each of its nodes in turn (record), or hold podsim to that (check).

A folder holds setup.yaml: a Scenario whose annotation oracle/apps lists, a line each, NAMESPACE and a
manifest's path from that folder. `record` adds kubectl's own cluster.json and cluster.yaml.gz, and drains.json.
"""

from __future__ import annotations

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from controlplane import ControlPlane, Object
from kubelet import Kubelets
from scenario import Scenario

KINDS = "nodes,pods,deploy,rs,sts,ds,jobs,pdb,pc,svc,pv,pvc,sc,csinodes,ns"
FLAGS = ["--ignore-daemonsets", "--delete-emptydir-data", "--timeout=40s"]


def pending(pods: list[Object]) -> list[str]:
    """The workload of each pod that has no node."""
    owners = [(pod["metadata"]["namespace"], pod["metadata"]["ownerReferences"][0]) for pod in pods if not pod["spec"].get("nodeName")]
    return sorted(f"{space}/{o['name'].rsplit('-', 1)[0] if o['kind'] == 'ReplicaSet' else o['name']}" for space, o in owners)


@contextmanager
def running(setup: Scenario, saved: Path | None = None) -> Iterator[tuple[ControlPlane, Kubelets]]:
    with ControlPlane(saved) as plane:
        plane.start_scheduler()
        plane.start_controllers()
        kubelets = Kubelets(plane, setup.spec["timing"])
        kubelets.start()
        time.sleep(15)  # the controllers start one after another
        yield plane, kubelets
        kubelets.finished.set()
        kubelets.join()


def record(folder: Path) -> None:
    def kubectl(*words: str, text: str = "") -> str:
        return subprocess.run(plane.kubectl(*words), input=text, stdout=subprocess.PIPE, text=True, check=True).stdout

    setup, saved, drains = Scenario(folder / "setup.yaml"), Path(tempfile.mkdtemp()) / "etcd", {}
    with running(setup) as (plane, kubelets):
        for node in setup.nodes:
            plane.create(node)
        kubectl("create", "-f", "-", text=json.dumps({"apiVersion": "v1", "kind": "List", "items": setup.objects}))
        for namespace, path in map(str.split, setup.annotations["oracle/apps"].splitlines()):
            kubectl("create", "-n", namespace, "-f", str(folder / path))
        time.sleep(60)
        (folder / "cluster.json").write_text(kubectl("get", KINDS, "-A", "-o", "json"))
        (folder / "cluster.yaml.gz").write_bytes(gzip.compress(kubectl("get", KINDS, "-A", "-o", "yaml").encode(), mtime=0))
        kubelets.finished.set()
        kubelets.join()
        plane.save(saved)
    for name in (node["metadata"]["name"] for node in setup.nodes):
        with running(setup, saved) as (plane, _):
            done = subprocess.run(plane.kubectl("drain", name, *FLAGS), capture_output=True, check=False)
            time.sleep(15)
            drains[name] = {"ok": done.returncode == 0, "pending": pending(plane.items("Pod"))}
            print(name, drains[name], flush=True)
    (folder / "drains.json").write_text(json.dumps(drains, indent=1) + "\n")


def check(podsim: str, folder: Path, drill: bool) -> Iterator[str | None]:
    def ask(*words: str, dump: str = "cluster.json") -> Object:
        done = subprocess.run([podsim, *words, str(folder / dump), "-o", "json"], capture_output=True, text=True, timeout=30, check=False)
        if done.returncode not in (0, 1):
            raise SystemExit(f"podsim {' '.join(words)} exited {done.returncode}: {done.stderr.strip()[:200]}")
        return dict(json.loads(done.stdout))

    def differs(what: str, real: object, ours: object) -> str | None:
        return None if real == ours else f"{folder.name}, {what}: real {real}, podsim {ours}"

    def places(items: list[Object]) -> set[tuple[str, str | None]]:
        return {(item["metadata"]["name"], item["spec"].get("nodeName")) for item in items if item["kind"] == "Pod"}

    real = places(json.loads((folder / "cluster.json").read_text())["items"])
    for dump in ("cluster.json", "cluster.yaml.gz"):
        yield differs(f"pods that change in {dump} left alone", [], sorted(real ^ places(ask("get", "pods", dump=dump)["items"]), key=str))
    drains = json.loads((folder / "drains.json").read_text())
    for name, outcome in drains.items():
        do = ["--do", " ".join(["drain", name, *FLAGS])]
        ok = ask("run", "--summary-only", *do)["commands"][0]["ok"]
        yield differs(f"drain {name}", outcome, {"ok": ok, "pending": pending(ask("get", "pods", *do)["items"])})
    if drill:
        findings = ask("drill", "--only", "drain")["findings"]
        blocked = sorted({f["target"] for f in findings if f["problem"] == "drainBlocked"})
        yield differs("drill, blocked", sorted(name for name, outcome in drains.items() if not outcome["ok"]), blocked)
        stranded = sorted({(f["target"], f["workload"]) for f in findings if f["problem"] == "pending"})
        yield differs("drill, pending", sorted({(name, w) for name, outcome in drains.items() for w in outcome["pending"]}), stranded)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recorder, checker = commands.add_parser("record"), commands.add_parser("check")
    checker.add_argument("podsim", help="the binary to check")
    checker.add_argument("--drill", action="store_true", help="check `podsim drill` too")
    for command in (recorder, checker):
        command.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "record":
        record(arguments.folder)
        return 0
    results = list(check(arguments.podsim, arguments.folder, arguments.drill))
    wrong = [result for result in results if result]
    print(*wrong, f"{len(results) - len(wrong)}/{len(results)} rehearsals match the real cluster", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
