# A surging DaemonSet stalls on its own host port or a full node; OnDelete waits; taints stop new pods
# or remove old ones; a changed selector moves it; a relabelled pod is replaced.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: daemonsets-under-pressure
  annotations:
    oracle/checks: |
      19s ported images
      19s ported message
      19s fat images
      19s fat message
      19s manual images
      19s plain images
      19s plain node
      19s grown count
      29s manual images
      29s tolerant node
      29s stray node
      29s moving node
      29s slow images
      42s plain node
      42s stray node
      42s timed node
      42s grown count
      42s fat images
spec:
  duration: 44s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
  - name: b
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 7s
    kubectl: ['set image ds/ported ds/fat ds/manual app=app:2', 'taint node b-0 soft=x:NoSchedule', set resources
        ds/grown --requests=cpu=1]
  - at: 11s
    kubectl: ['set image ds/plain app=app:2']
  - at: 20s
    kubectl: [delete pod -l app=manual --field-selector spec.nodeName=a-0 --wait=false, label pod -l app=tolerant
        app=stray --overwrite, 'patch ds moving -p ''{"spec":{"template":{"spec":{"nodeSelector":{"podsim/pool":"a"}}}}}''',
      'set image ds/slow app=app:2']
  - at: 30s
    kubectl: ['taint node b-1 hard=x:NoExecute', 'patch ds grown -p ''{"spec":{"template":{"spec":{"priorityClassName":"high"}}}}''']
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ported}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: ported}
  template:
    metadata:
      labels: {app: ported}
    spec:
      containers:
      - name: app
        image: app:1
        ports:
        - {containerPort: 80, hostPort: 80}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: fat}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  selector:
    matchLabels: {app: fat}
  template:
    metadata:
      labels: {app: fat}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: 1200m}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: manual}
spec:
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: manual}
  template:
    metadata:
      labels: {app: manual}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: plain}
spec:
  selector:
    matchLabels: {app: plain}
  template:
    metadata:
      labels: {app: plain}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tolerant}
spec:
  selector:
    matchLabels: {app: tolerant}
  template:
    metadata:
      labels: {app: tolerant}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: moving}
spec:
  selector:
    matchLabels: {app: moving}
  template:
    metadata:
      labels: {app: moving}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: timed}
spec:
  selector:
    matchLabels: {app: timed}
  template:
    metadata:
      labels: {app: timed}
      annotations: {podsim/startup: never}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      tolerations:
      - {key: hard, operator: Exists, effect: NoExecute, tolerationSeconds: 6}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: slow}
spec:
  minReadySeconds: 15
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: grown}
spec:
  selector:
    matchLabels: {app: grown}
  template:
    metadata:
      labels: {app: grown}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: 100m}
      nodeSelector: {podsim/pool: a}
