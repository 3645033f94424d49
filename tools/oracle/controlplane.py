"""A real, throw-away Kubernetes control plane on the loopback interface."""

from __future__ import annotations

import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Self

Object = dict[str, Any]

# kind -> (API prefix, plural, namespaced)
RESOURCES = {
    "Namespace": ("api/v1", "namespaces", False),
    "Node": ("api/v1", "nodes", False),
    "Pod": ("api/v1", "pods", True),
    "Service": ("api/v1", "services", True),
    "PersistentVolume": ("api/v1", "persistentvolumes", False),
    "PersistentVolumeClaim": ("api/v1", "persistentvolumeclaims", True),
    "ReplicaSet": ("apis/apps/v1", "replicasets", True),
    "PodDisruptionBudget": ("apis/policy/v1", "poddisruptionbudgets", True),
    "PriorityClass": ("apis/scheduling.k8s.io/v1", "priorityclasses", False),
    "RuntimeClass": ("apis/node.k8s.io/v1", "runtimeclasses", False),
    "Lease": ("apis/coordination.k8s.io/v1", "leases", True),
}
CONTROLLERS = (
    "deployment,replicaset,statefulset,daemonset,job,cronjob,disruption,nodelifecycle,"
    "taint-eviction-controller,podgc,garbagecollector,persistentvolume-binder,namespace,resourcequota,"
    "ttl-after-finished"
)
# No service accounts exist here, nodes are born Ready, and the API server must never call out to a webhook.
ADMISSION_OFF = (
    "ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition,"
    "MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
)
IDLE_SECONDS = 30  # the API server drops a connection that idles for 90


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


def binary(name: str) -> str:
    found = shutil.which(name, path=os.environ.get("KUBE_BIN") or None)
    if not found:
        raise SystemExit(f"{name} not found: set KUBE_BIN to its folder (see the oracle's README)")
    return found


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def url(kind: str, namespace: str | None = None, name: str | None = None) -> str:
    prefix, plural, namespaced = RESOURCES[kind]
    scope = f"/namespaces/{namespace}" if namespaced and namespace else ""
    return f"/{prefix}{scope}/{plural}" + (f"/{name}" if name else "")


def url_of(item: Object) -> str:
    meta = item["metadata"]
    return url(item["kind"], meta.get("namespace", "default"), meta["name"])


class ControlPlane:
    """etcd and kube-apiserver; the scheduler and the controllers start on request."""

    def __init__(self, saved: Path | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="controlplane-"))
        if saved:
            shutil.copytree(saved, self.folder / "etcd")
        self.kubeconfig = self.folder / "kubeconfig"
        self.port = free_port()
        self._token = secrets.token_hex(16)
        self._processes: list[subprocess.Popen[bytes]] = []
        self._local = threading.local()

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes.copy()):
            self.stop(process)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self) -> None:
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.spawn(
            "etcd", f"--data-dir={self.folder}/etcd", "--unsafe-no-fsync",
            f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )  # fmt: skip
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        tokens.write_text(f"{self._token},admin,admin,system:masters\n")
        self.spawn(
            "kube-apiserver", f"--etcd-servers={client}", f"--cert-dir={self.folder}",
            f"--secure-port={self.port}", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", f"--token-auth-file={tokens}",
            f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://localhost", "--service-cluster-ip-range=10.96.0.0/16",
            f"--disable-admission-plugins={ADMISSION_OFF}", "--allow-privileged",
            "--enable-priority-and-fairness=false", "--max-requests-inflight=0",
            "--max-mutating-requests-inflight=0",
        )  # fmt: skip
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": f"{self.folder}/apiserver.crt"}
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        }))  # fmt: skip
        for _ in range(600):
            try:
                self.call("GET", url("Namespace", name="kube-node-lease"))
                self.call("GET", url("Namespace", name="default"))
                return
            except (OSError, ApiError):
                self._local = threading.local()
                time.sleep(0.2)
        raise RuntimeError((self.folder / "kube-apiserver.log").read_text()[-2000:])

    def spawn(self, name: str, *flags: str) -> subprocess.Popen[bytes]:
        with open(self.folder / f"{name}.log", "wb") as log:
            process = subprocess.Popen([binary(name), *flags], stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        process.wait()
        self._processes.remove(process)

    def save(self, target: Path) -> None:
        """Ends this control plane and keeps its state, for another to start from."""
        etcd, *others = self._processes
        for process in others:
            self.stop(process)
        etcd.terminate()
        etcd.wait()
        shutil.copytree(self.folder / "etcd", target)

    def start_scheduler(self, config: Object | None = None, *flags: str, qps: int = 10000) -> subprocess.Popen[bytes]:
        path = self.folder / "scheduler.json"
        path.write_text(json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            **(config or {}), "leaderElection": {"leaderElect": False},
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": qps, "burst": max(qps, 40)},
        }))  # fmt: skip
        return self.spawn("kube-scheduler", f"--config={path}", "--secure-port=0", *flags)

    def start_controllers(self) -> None:
        self.spawn(
            "kube-controller-manager", f"--kubeconfig={self.kubeconfig}", f"--controllers={CONTROLLERS}",
            "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000",
        )  # fmt: skip

    def kubectl(self, *words: str) -> list[str]:
        return [binary("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache", *words]

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        if not hasattr(self._local, "connection"):
            trust = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
            self._local.connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
        elif time.monotonic() - self._local.used > IDLE_SECONDS:
            self._local.connection.close()  # the next request opens it again
        self._local.used = time.monotonic()
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content}
        self._local.connection.request(method, path, body and json.dumps(body), headers)
        response = self._local.connection.getresponse()
        reply: Object = json.loads(response.read())
        if response.status >= 400:
            raise ApiError(response.status, reply.get("message", ""))
        return reply

    def create(self, item: Object) -> Object:
        namespace = item["metadata"].get("namespace", "default")
        return self.call("POST", url(item["kind"], namespace) + "?fieldValidation=Strict", item)

    def items(self, kind: str) -> list[Object]:
        listing = self.call("GET", url(kind))
        return [{"apiVersion": listing["apiVersion"], "kind": kind, **item} for item in listing["items"]]

    def set_status(self, item: Object, status: Object) -> Object:
        return self.call("PATCH", url_of(item) + "/status", {"status": status})

    def delete(self, item: Object, grace: int = 0) -> Object:
        return self.call("DELETE", f"{url_of(item)}?gracePeriodSeconds={grace}")
