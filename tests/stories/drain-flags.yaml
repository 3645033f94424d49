# A drain of several nodes cordons all first and goes on past a refusal; pod selectors, grace periods,
# timeouts, plain deletes and doubled budgets.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: drain-flags
  annotations:
    oracle/checks: |
      17s bare count
      17s first count
      17s second message
      17s third count
      17s chosen count
      17s left count
      17s lingering count
      17s guarded count
      17s doubled count
      17s single count
      17s half count
      38s bare count
      38s first count
      38s third count
      38s guarded count
      38s half count
      38s left count
spec:
  duration: 40s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 3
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
  timeline:
  - {at: 7s, kubectl: drain -l podsim/pool=a, mayFail: true}
  - {at: 7s, kubectl: drain b-0 --pod-selector app=chosen}
  - {at: 8s, kubectl: drain c-0 --grace-period=28 --timeout=3s, mayFail: true}
  - {at: 8s, kubectl: drain d-0 --timeout=4s, mayFail: true}
  - {at: 9s, kubectl: drain e-0, mayFail: true}
  - {at: 9s, kubectl: drain f-0 --timeout=8s, mayFail: true}
  - {at: 22s, kubectl: drain d-0 --disable-eviction}
  - {at: 24s, kubectl: uncordon f-0}
  - {at: 24s, kubectl: drain a-0 --force}
---
apiVersion: v1
kind: Pod
metadata:
  name: bare
  labels: {app: bare}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: a-0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: first}
spec:
  replicas: 1
  selector:
    matchLabels: {app: first}
  template:
    metadata:
      labels: {app: first}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {kubernetes.io/hostname: a-0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: second}
spec:
  replicas: 2
  selector:
    matchLabels: {app: second}
  template:
    metadata:
      labels: {app: second}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {kubernetes.io/hostname: a-1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: third}
spec:
  replicas: 1
  selector:
    matchLabels: {app: third}
  template:
    metadata:
      labels: {app: third}
      annotations: {podsim/shutdown: 12s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {kubernetes.io/hostname: a-2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chosen}
spec:
  replicas: 2
  selector:
    matchLabels: {app: chosen}
  template:
    metadata:
      labels: {app: chosen}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: left}
spec:
  replicas: 2
  selector:
    matchLabels: {app: left}
  template:
    metadata:
      labels: {app: left}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lingering}
spec:
  replicas: 2
  selector:
    matchLabels: {app: lingering}
  template:
    metadata:
      labels: {app: lingering}
      annotations: {podsim/shutdown: 25s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: c}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guarded}
spec:
  replicas: 2
  selector:
    matchLabels: {app: guarded}
  template:
    metadata:
      labels: {app: guarded}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: d}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded}
spec:
  selector:
    matchLabels: {app: guarded}
  maxUnavailable: 0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: doubled}
spec:
  replicas: 2
  selector:
    matchLabels: {app: doubled}
  template:
    metadata:
      labels: {app: doubled}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: e}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: doubled}
spec:
  selector:
    matchLabels: {app: doubled}
  maxUnavailable: 2
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: again}
spec:
  selector:
    matchLabels: {app: doubled}
  minAvailable: 0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: single}
spec:
  replicas: 1
  selector:
    matchLabels: {app: single}
  template:
    metadata:
      labels: {app: single}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: e}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: half}
spec:
  replicas: 5
  selector:
    matchLabels: {app: half}
  template:
    metadata:
      labels: {app: half}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: f}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: half}
spec:
  selector:
    matchLabels: {app: half}
  minAvailable: 50%
