# A StatefulSet learns that a pod has been Ready for minReadySeconds only when it next looks, which it
# does once in that time.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: statefulset-min-ready
  annotations:
    oracle/checks: |
      21s quick count
      32s quick count
      32s slow count
      45s quick count
      45s slow count
      48s rolled images
      50s web images
      50s agent images
      59s quick count
      59s rolled images
spec:
  duration: 61s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 26s, kubectl: 'set image sts/rolled deploy/web ds/agent app=app:2'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: quick}
spec:
  replicas: 3
  serviceName: quick
  minReadySeconds: 12
  selector:
    matchLabels: {app: quick}
  template:
    metadata:
      labels: {app: quick}
      annotations: {podsim/startup: 3s}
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
  minReadySeconds: 12
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
      annotations: {podsim/startup: 15s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rolled}
spec:
  replicas: 3
  serviceName: rolled
  minReadySeconds: 12
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: rolled}
  template:
    metadata:
      labels: {app: rolled}
      annotations: {podsim/startup: 3s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  minReadySeconds: 12
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations: {podsim/startup: 3s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 12
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
      annotations: {podsim/startup: 3s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
