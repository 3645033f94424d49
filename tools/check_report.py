#!/usr/bin/env python3
"""Open report.html in headless Chromium, move its slider, and compare the map with `podsim get --at`.

Usage: tools/check_report.py PODSIM. The browser is $CHROMIUM, or else is found on PATH.
"""

from __future__ import annotations

import argparse
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"> '&"
SECONDS = [0, 5, 30, 60, 61, 63, 75, 119.999, 120, 130, 200, 400]
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Runs in the page after its own scripts, and leaves what it saw in an element.
PROBE = """<script>
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const podsIn = (box) => all("[data-pod]", box).map((pod) => pod.dataset.pod).sort();
const slider = document.getElementById("time");
const frames = SECONDS.map((seconds) => {
  slider.value = Math.round(seconds * 1000);
  slider.dispatchEvent(new Event("input"));
  const cards = all("#zones .node");
  return {
    status: Object.fromEntries(cards.map((card) => [card.dataset.node, card.dataset.status])),
    pods: Object.fromEntries(cards.map((card) => [card.dataset.node, podsIn(card)])),
    pending: podsIn(document.getElementById("queue")),
    reasons: document.getElementById("queue").textContent,
  };
});
const title = all("th").find((title) => title.textContent === "pods" && title.cellIndex > 1);
title.click();
title.click();
const sorted = [...title.closest("table").tBodies[0].rows].map((row) => +row.cells[title.cellIndex].textContent);
const seen = { frames, sorted, title: document.title, images: all("img").length, charts: all("figure svg").length };
document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
</script>"""


def deployment(name: str, replicas: int, cpu: str) -> dict[str, Any]:
    labels = {"app": name}
    container = {"name": "main", "image": name, "resources": {"requests": {"cpu": cpu}}}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def scenario() -> dict[str, Any]:
    """A drain that leaves pods Pending until a node is added."""
    spec = {
        "duration": "400s",
        "nodePools": [{"name": "node", "count": 3, "zones": ["a", "b"], "allocatable": {"cpu": 4, "memory": "8Gi"}}],
        "timeline": [
            {"at": "60s", "kubectl": "drain node-0"},
            {"at": "120s", "kubectl": "scale deploy/api --replicas=2"},
            {"at": "130s", "resize": {"pool": "node", "count": 4}},
        ],
    }
    head = {"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": HOSTILE}, "spec": spec}
    return {
        "apiVersion": "v1",
        "kind": "List",
        "items": [head, deployment("web", 7, "1"), deployment("api", 5, "700m")],
    }


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", timeout=120).stdout


def look_at(report: Path) -> dict[str, Any]:
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    browser = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    if browser is None:
        sys.exit("no Chromium on PATH: install it, or name it in CHROMIUM")
    probed = report.with_name("probed.html")
    probe = PROBE.replace("SECONDS", json.dumps(SECONDS))
    probed.write_text(report.read_text("utf-8").replace("</body>", f"{probe}</body>"), "utf-8")
    # Chromium does not start as root with its sandbox on.
    sandbox = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={report.parent / 'profile'}"
    command = [browser, *BROWSER_FLAGS, *sandbox, profile, "--dump-dom", probed.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    match = re.search(r'<pre id="seen">(.*?)</pre>', done.stdout, re.DOTALL)
    if match is None:
        sys.exit(f"the page's scripts did not finish:\n{done.stderr}")
    seen: dict[str, Any] = json.loads(html.unescape(match[1]))
    return seen


def expected_frame(podsim: Path, path: Path, seconds: float) -> dict[str, Any]:
    at = f"--at={seconds}s"
    rows = [line.split() for line in output_of(podsim, "get", "nodes", path, at).splitlines()[1:]]
    status = {row[0]: row[1] for row in rows}
    pods = json.loads(output_of(podsim, "get", "pods", path, at, "-o", "json"))["items"]

    def names_on(node: str | None) -> list[str]:
        return sorted(pod["metadata"]["name"] for pod in pods if pod["spec"].get("nodeName") == node)

    return {"status": status, "pods": {node: names_on(node) for node in status}, "pending": names_on(None)}


def faults_of(podsim: Path, folder: Path) -> list[str]:
    path = folder / "scenario.json"
    path.write_text(json.dumps(scenario()))
    output_of(podsim, "run", path, "--out", folder / "out")
    seen = look_at(folder / "out" / "report.html")
    faults = []
    for seconds, frame in zip(SECONDS, seen["frames"], strict=True):
        reasons, expected = frame.pop("reasons"), expected_frame(podsim, path, seconds)
        if frame != expected:
            faults.append(f"at {seconds}s the map shows\n  {frame}\nbut get shows\n  {expected}")
        if frame["pending"] and "Insufficient cpu" not in reasons:
            faults.append(f"at {seconds}s the Pending pods do not say why: {reasons}")
    checks = {
        "no frame has a Pending pod": any(frame["pending"] for frame in seen["frames"]),
        "a name became markup": HOSTILE in seen["title"] and seen["images"] == 0,
        "charts are missing": seen["charts"] == len(list((folder / "out" / "charts").glob("*.svg"))) > 0,
        "a table did not sort": seen["sorted"] == sorted(seen["sorted"], reverse=True),
    }
    return faults + [fault for fault, is_well in checks.items() if not is_well]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("podsim", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        faults = faults_of(parser.parse_args().podsim.resolve(), Path(folder))
    if faults:
        sys.exit("\n".join(faults))
    print(f"the map agrees with `get --at` at {len(SECONDS)} times")


if __name__ == "__main__":
    main()
