# Taints that mirror a node's state do not obey kubectl. A node that is deleted and made again keeps
# its pods, and a chain of commands waits for deletes and rollouts.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: system-taints-by-hand
  annotations:
    oracle/checks: |
      18s after count
      18s next count
      30s pressed message
      30s fake message
      30s cordoned message
      30s unready message
      30s patient count
      30s reborn count
      30s agent count
      30s after count
      30s next count
spec:
  duration: 32s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: b
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: c
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: d
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: e
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: f
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: g
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 5s
    kubectl: ['taint node a-0 node.kubernetes.io/disk-pressure:NoSchedule', 'taint node b-0 node.kubernetes.io/unschedulable:NoSchedule',
      'taint node c-0 node.kubernetes.io/unreachable:NoExecute', cordon d-0, taint node d-0 node.kubernetes.io/unschedulable-,
      'taint node e-0 node.kubernetes.io/not-ready:NoSchedule']
  - {at: 6s, kubectl: delete node f-0}
  - at: 12s
    apply:
    - apiVersion: v1
      kind: Node
      metadata:
        name: f-0
        labels: {kubernetes.io/hostname: f-0}
      status:
        capacity: {cpu: '4', memory: 16Gi, pods: '110'}
        allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  - at: 8s
    kubectl: [delete pod slow, scale deploy/after --replicas=1]
  - at: 12s
    kubectl: [rollout restart deploy/watched, rollout status deploy/watched, scale deploy/next --replicas=1]
  - at: 16s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: pressed
        labels: {app: pressed}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: a}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: fake
        labels: {app: fake}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: b}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: cordoned
        labels: {app: cordoned}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: d}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: unready
        labels: {app: unready}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: e}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: patient}
spec:
  replicas: 1
  selector:
    matchLabels: {app: patient}
  template:
    metadata:
      labels: {app: patient}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 15}
      nodeSelector: {podsim/pool: c}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reborn}
spec:
  replicas: 2
  selector:
    matchLabels: {app: reborn}
  template:
    metadata:
      labels: {app: reborn}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {kubernetes.io/hostname: f-0}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {kubernetes.io/hostname: f-0}
---
apiVersion: v1
kind: Pod
metadata:
  name: slow
  labels: {app: slow}
  annotations: {podsim/shutdown: 12s}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: g}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: after}
spec:
  replicas: 0
  selector:
    matchLabels: {app: after}
  template:
    metadata:
      labels: {app: after}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: g}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: watched}
spec:
  replicas: 1
  selector:
    matchLabels: {app: watched}
  template:
    metadata:
      labels: {app: watched}
      annotations: {podsim/startup: 8s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: g}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: next}
spec:
  replicas: 0
  selector:
    matchLabels: {app: next}
  template:
    metadata:
      labels: {app: next}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: g}
