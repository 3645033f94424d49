#!/usr/bin/env python3
"""Record what the real kube-scheduler decides for random pods on random clusters."""

from __future__ import annotations

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from controlplane import ControlPlane, Object, url, url_of
from generate import FAMILIES, NAMESPACES, Generator, fixtures

NOISE = ("managedFields", "resourceVersion", "generation")


def key(item: Object) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def tidy(item: Object) -> Object:
    return {**item, "metadata": {k: v for k, v in item["metadata"].items() if k not in NOISE}}


class Scheduler:
    """A fresh kube-scheduler whose log tells every score."""

    def __init__(self, plane: ControlPlane, config: Object | None) -> None:
        self.plane = plane
        self.process = plane.start_scheduler(config, "--logging-format=json", "-v=10")
        self.log = (plane.folder / "kube-scheduler.log").open()
        next(entry for entry in self.entries() if entry["msg"] == "Handlers synced")

    def close(self) -> None:
        self.plane.stop(self.process)
        self.log.close()

    def entries(self) -> Iterator[Object]:
        line, deadline = "", time.monotonic() + 60
        while time.monotonic() < deadline and self.process.poll() is None:
            line += self.log.readline()
            if not line.endswith("\n"):
                time.sleep(0.002)
                continue
            if line.startswith("{"):
                yield json.loads(line)
            line = ""
        raise RuntimeError("kube-scheduler gave no answer:\n" + Path(self.log.name).read_text()[-1500:])

    def verdict(self, pod: Object) -> Object:
        """The outcome of the pod's first scheduling attempt."""
        name = {field: pod["metadata"][field] for field in ("name", "namespace")}
        verdict: Object = {"node": None, "message": None, "scores": {}, "preemption": None}
        preempted = False
        for entry in self.entries():
            if name not in (entry.get("pod"), entry.get("preemptor")):
                continue
            match entry["msg"]:
                case "Plugin scored node for pod" if verdict["message"] is None:
                    verdict["scores"].setdefault(entry["node"], {})[entry["plugin"]] = entry["score"]
                case "Calculated node's final score for pod" if verdict["message"] is None:
                    verdict["scores"].setdefault(entry["node"], {})  # feasible, even if every plugin skipped it
                case "Successfully bound pod to node":
                    return {**verdict, "node": entry["node"]}
                case "the target node for the preemption is determined":
                    verdict["preemption"] = {"node": entry["node"], "victims": []}
                case "Preemptor Pod preempted victim Pod":
                    verdict["preemption"]["victims"].append("{namespace}/{name}".format(**entry["victim"]))
                case "Async Preemption finished completely":
                    preempted = True
                case "Unable to schedule pod; no fit; waiting" if verdict["message"] is None:
                    verdict["message"] = entry["err"]
            if verdict["message"] and (preempted or not verdict["preemption"]):
                return verdict
        raise AssertionError("entries() raises before it ends")


class Recorder:
    """Builds one random cluster, then shows the scheduler one pod at a time."""

    def __init__(self, plane: ControlPlane, family: str, seed: int) -> None:
        self.plane, self.name = plane, f"{family}-{seed}"
        self.draw = Generator(self.name).prepare(family)
        self.config = self.draw.scheduler_config()
        self.objects = [tidy(plane.create(item)) for item in self.draw.cluster()]
        self.pods: dict[str, Object] = {}
        self.start_times = self.draw.sample(range(86400), 2000)  # all different: preemption ranks by them

    def of_kind(self, kind: str) -> list[Object]:
        return [item for item in self.objects if item["kind"] == kind]

    def new_pod(self, name: str, resident: bool) -> Object:
        pod = self.draw.pod(name, resident)
        meta = pod["metadata"]
        for owner in self.of_kind("ReplicaSet"):
            selected = owner["spec"]["selector"]["matchLabels"].items() <= meta["labels"].items()
            if selected and meta["namespace"] == "default":
                meta["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "controller": True,
                                            "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}]  # fmt: skip
        return pod

    def run(self, pod: Object, phase: str = "Running") -> Object:
        started = (datetime(2026, 1, 1) + timedelta(seconds=self.start_times.pop())).isoformat() + "Z"
        ready = {"type": "Ready", "status": str(phase == "Running"), "lastTransitionTime": started}
        return self.plane.set_status(pod, {"phase": phase, "startTime": started, "conditions": [ready]})

    def add_resident(self, name: str) -> None:
        pod, node = self.new_pod(name, resident=True), self.draw.choice(self.of_kind("Node"))
        pod["spec"]["nodeName"] = node["metadata"]["name"]
        pod["spec"].setdefault("tolerations", []).append({"operator": "Exists", "effect": "NoExecute"})
        fate = self.draw.choices(["Running", "Succeeded", "Terminating"], [92, 3, 5])[0]
        stored = self.run(self.plane.create(pod), "Succeeded" if fate == "Succeeded" else "Running")
        self.pods[key(pod)] = tidy(self.plane.delete(stored, grace=600) if fate == "Terminating" else stored)

    def refresh_budgets(self) -> None:
        """Writes the status that the disruption controller would."""
        for budget in self.of_kind("PodDisruptionBudget"):
            healthy = sum(
                pod["metadata"]["namespace"] == "default"
                and pod["metadata"]["labels"]["app"] == budget["metadata"]["name"]
                and pod["status"]["phase"] == "Running"
                and "deletionTimestamp" not in pod["metadata"]
                for pod in self.pods.values()
            )
            allowed = max(0, healthy - budget["spec"]["minAvailable"])
            if budget["status"]["disruptionsAllowed"] != allowed:
                budget["status"] = self.plane.set_status(budget, {"disruptionsAllowed": allowed})["status"]
                time.sleep(0.3)  # the scheduler hears of budgets on another watch than of pods

    def step(self, scheduler: Scheduler, name: str) -> Object:
        self.refresh_budgets()
        pod = self.new_pod(name, resident=False)
        self.plane.create(pod)
        verdict = scheduler.verdict(pod)
        step = {"pod": pod, "verdict": verdict, "stored": None}
        if verdict["node"]:
            step["stored"] = self.pods[key(pod)] = tidy(self.run(pod))
            return step
        self.plane.delete(pod)
        for victim in verdict["preemption"]["victims"] if verdict["preemption"] else []:
            self.plane.delete(self.pods.pop(victim))
        time.sleep(0.05)  # a late status write must not bring the nomination back
        return step

    def record(self, steps: int) -> Object:
        sampling = "sampling" in self.draw.features
        crowded = self.name.startswith("preemption")
        per_node = self.draw.uniform(*((0.3, 0.8) if sampling else (3, 6) if crowded else (0.5, 3.5)))
        for index in range(int(self.draw.node_count * per_node)):
            self.add_resident(f"resident-{index}")
        base = [*fixtures(), *([self.config] if self.config else []), *self.objects, *self.pods.values()]
        case = json.loads(json.dumps({"name": self.name, "objects": base, "steps": []}))
        for item in case["objects"]:
            if item["kind"] == "PodDisruptionBudget":
                del item["status"]
        # Where nodes are sampled, the search starts where the last one ended, so each pod gets a new scheduler.
        for batch in [[index] for index in range(steps // 5)] if sampling else [list(range(steps))]:
            scheduler = Scheduler(self.plane, self.config)
            case["steps"] += [self.step(scheduler, f"probe-{index}") for index in batch]
            scheduler.close()
        for namespace in NAMESPACES:
            self.plane.call("DELETE", url("Pod", namespace) + "?gracePeriodSeconds=0")
        for item in self.objects:
            self.plane.delete(item)
        return dict(case)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where FAMILY.jsonl.gz is written")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=25, help="clusters a family")
    parser.add_argument("--steps", type=int, default=20, help="pods a cluster")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with ControlPlane() as plane:
        for item in fixtures():
            if url_of(item) != url("Namespace", name="default"):
                plane.create(item)
        for family in arguments.families:
            with gzip.open(arguments.folder / f"{family}.jsonl.gz", "wt") as out:
                for seed in range(arguments.first_seed, arguments.first_seed + arguments.cases):
                    case = Recorder(plane, family, seed).record(arguments.steps)
                    out.write(json.dumps(case, separators=(",", ":")) + "\n")
            print(family, "recorded", flush=True)


if __name__ == "__main__":
    main()
