# Budgets during a stuck rollout, over two Deployments, over ownerless pods and with an empty
# selector; rollouts ignore them; Pending pods are always evicted.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: budgets-meet-rollouts
  annotations:
    oracle/checks: |
      28s surged images
      28s team* count
      28s bare count
      28s every count
      28s starting count
      28s rolled images
      28s mixed count
      28s agent count
      42s rolled count
      42s every count
spec:
  duration: 44s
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
  - at: 6s
    kubectl: ['patch deploy surged -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'set image deploy/rolled app=app:2']
  - {at: 14s, kubectl: drain a-0 --timeout=12s, mayFail: true}
  - {at: 14s, kubectl: drain b-0 --timeout=12s, mayFail: true}
  - {at: 15s, kubectl: drain c-0 --force --timeout=8s, mayFail: true}
  - {at: 15s, kubectl: drain d-0 --timeout=30s, mayFail: true}
  - {at: 16s, kubectl: drain e-0}
  - {at: 16s, kubectl: drain f-0 --timeout=30s, mayFail: true}
  - {at: 16s, kubectl: drain g-0 --ignore-daemonsets --timeout=8s, mayFail: true}
  - at: 29s
    kubectl: [delete pdb rolled, scale deploy/every -n all --replicas=1]
---
apiVersion: v1
kind: Namespace
metadata: {name: all}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: surged}
spec:
  replicas: 3
  selector:
    matchLabels: {app: surged}
  template:
    metadata:
      labels: {app: surged}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: surged}
spec:
  selector:
    matchLabels: {app: surged}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: team-one}
spec:
  replicas: 2
  selector:
    matchLabels: {app: team-one}
  template:
    metadata:
      labels: {app: team-one, team: x}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: team-two}
spec:
  replicas: 3
  selector:
    matchLabels: {app: team-two}
  template:
    metadata:
      labels: {app: team-two, team: x}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: team}
spec:
  selector:
    matchLabels: {team: x}
  maxUnavailable: 30%
---
apiVersion: v1
kind: Pod
metadata:
  name: b1
  labels: {app: bare}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: c}
---
apiVersion: v1
kind: Pod
metadata:
  name: b2
  labels: {app: bare}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: bare}
spec:
  selector:
    matchLabels: {app: bare}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: every, namespace: all}
spec:
  replicas: 3
  selector:
    matchLabels: {app: every}
  template:
    metadata:
      labels: {app: every}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: d}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: every, namespace: all}
spec:
  selector: {}
  minAvailable: 2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: starting}
spec:
  replicas: 2
  selector:
    matchLabels: {app: starting}
  template:
    metadata:
      labels: {app: starting}
      annotations: {podsim/startup: 60s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: e}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: starting}
spec:
  selector:
    matchLabels: {app: starting}
  minAvailable: 2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolled}
spec:
  replicas: 2
  selector:
    matchLabels: {app: rolled}
  template:
    metadata:
      labels: {app: rolled}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: f}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rolled}
spec:
  selector:
    matchLabels: {app: rolled}
  minAvailable: 100%
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mixed}
spec:
  replicas: 2
  selector:
    matchLabels: {app: mixed}
  template:
    metadata:
      labels: {app: mixed}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: g}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent, team: y}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: g}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: mixed}
spec:
  selector:
    matchLabels: {app: mixed}
