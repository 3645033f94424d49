# StatefulSets: start ordinals, OnDelete, minReadySeconds, a parallel set whose update is stuck,
# scale-down behind a broken pod, a taken name, and a drain under a budget.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: statefulsets-under-pressure
  annotations:
    oracle/checks: |
      7s slow names
      18s offset names
      18s manual images
      18s slow names
      18s parallel images
      18s taken names
      18s quorum count
      18s fixed count
      18s loose names
      18s stray count
      29s manual images
      29s parallel images
      29s broken names
      29s broken images
      29s taken names
      29s slow names
      42s parallel images
      42s manual images
      42s fixed count
      42s quorum count
spec:
  duration: 44s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  - name: old
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 10s
    kubectl: ['patch sts offset -p ''{"spec":{"ordinals":{"start":4}}}''', 'set image sts/manual app=app:2', 'patch
        sts parallel -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch sts broken -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch sts fixed --type=json -p ''[{"op":"remove","path":"/spec/template/spec/nodeSelector"}]''']
  - {at: 10s, kubectl: drain old-0 --pod-selector app=quorum --timeout=12s, mayFail: true}
  - {at: 10s, kubectl: label pod loose-0 app=stray --overwrite}
  - at: 20s
    kubectl: [delete pod manual-0 parallel-0 taken-1 --wait=false, scale sts/broken --replicas=1]
  - at: 30s
    kubectl: [rollout undo sts/parallel, rollout undo sts/manual, delete pod manual-0 fixed-0 --wait=false, uncordon
        old-0]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: offset}
spec:
  replicas: 2
  serviceName: offset
  ordinals: {start: 3}
  selector:
    matchLabels: {app: offset}
  template:
    metadata:
      labels: {app: offset}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: manual}
spec:
  replicas: 2
  serviceName: manual
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: manual}
  template:
    metadata:
      labels: {app: manual}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: slow}
spec:
  replicas: 3
  serviceName: slow
  minReadySeconds: 10
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: parallel}
spec:
  replicas: 3
  serviceName: parallel
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: parallel}
  template:
    metadata:
      labels: {app: parallel}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: broken}
spec:
  replicas: 3
  serviceName: broken
  selector:
    matchLabels: {app: broken}
  template:
    metadata:
      labels: {app: broken}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: taken-1
  labels: {app: squatter}
spec:
  containers:
  - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: taken}
spec:
  replicas: 3
  serviceName: taken
  selector:
    matchLabels: {app: taken}
  template:
    metadata:
      labels: {app: taken}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: quorum}
spec:
  replicas: 3
  serviceName: quorum
  selector:
    matchLabels: {app: quorum}
  template:
    metadata:
      labels: {app: quorum}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: old}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: quorum}
spec:
  selector:
    matchLabels: {app: quorum}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: fixed}
spec:
  replicas: 2
  serviceName: fixed
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: fixed}
  template:
    metadata:
      labels: {app: fixed}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {'no': where}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: loose}
spec:
  replicas: 2
  serviceName: loose
  selector:
    matchLabels: {app: loose}
  template:
    metadata:
      labels: {app: loose}
    spec:
      containers:
      - {name: app, image: 'app:1'}
