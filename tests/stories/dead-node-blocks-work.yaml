# On a silent node new pods bind and never start, Recreate and StatefulSets wait for old pods, a
# DaemonSet rollout stalls, and a budget blocks another node's drain. All go on when it returns.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: dead-node-blocks-work
  annotations:
    oracle/checks: |
      25s recreate count
      25s late count
      25s stays count
      86s recreate count
      86s db count
      86s agent images
      86s work count
      86s quick message
      86s pair count
      86s stays count
      86s late count
      120s recreate images
      120s db count
      120s agent images
      120s work count
      120s pair count
      120s stays count
      120s late count
spec:
  duration: 122s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: bad
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: good
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 5s
    nodes: {selector: podsim/pool=bad}
    fail: {for: 85s}
  - at: 12s
    kubectl: ['set image deploy/recreate app=app:2']
  - at: 12s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: late}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: late}
        template:
          metadata:
            labels: {app: late}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            nodeSelector: {podsim/pool: bad}
  - at: 70s
    kubectl: ['set image ds/agent app=app:2']
  - {at: 70s, kubectl: drain good-0 --force --ignore-daemonsets --timeout=8s, mayFail: true}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: recreate}
  template:
    metadata:
      labels: {app: recreate}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: bad}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      nodeSelector: {podsim/pool: bad}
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
---
apiVersion: batch/v1
kind: Job
metadata: {name: work}
spec:
  template:
    metadata:
      labels: {app: work}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      nodeSelector: {podsim/pool: bad}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quick}
spec:
  replicas: 1
  selector:
    matchLabels: {app: quick}
  template:
    metadata:
      labels: {app: quick}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 0}
      nodeSelector: {podsim/pool: bad}
---
apiVersion: v1
kind: Pod
metadata:
  name: p0
  labels: {app: pair}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: bad}
---
apiVersion: v1
kind: Pod
metadata:
  name: p1
  labels: {app: pair}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {kubernetes.io/hostname: good-0}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pair}
spec:
  selector:
    matchLabels: {app: pair}
  minAvailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stays}
spec:
  replicas: 2
  selector:
    matchLabels: {app: stays}
  template:
    metadata:
      labels: {app: stays}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: bad}
