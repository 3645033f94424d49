# A surging DaemonSet replaces a terminating pod at once, and drops an old pod where it may not start
# a new one. A StatefulSet without a rollingUpdate block brings low ordinals back with the old
# template.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: replacements-mid-update
  annotations:
    oracle/checks: |
      17s surging count
      17s plain count
      29s fenced images
      29s fenced node
      29s stuck images
      29s stuck node-shape
      29s low images
      29s middle images
      29s usual images
      29s grows images
      29s whole images
spec:
  duration: 31s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  - name: b
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 8s
    kubectl: [delete pod -l app=surging --wait=false, delete pod -l app=plain --wait=false, 'taint node b-0 soft=x:NoSchedule']
  - at: 9s
    kubectl: ['patch sts low -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch sts middle -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch sts usual -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'set image sts/grows sts/whole app=app:2']
  - at: 13s
    kubectl: ['set image ds/fenced app=app:2', 'patch ds stuck -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''']
  - at: 19s
    kubectl: [delete pod low-0 middle-1 usual-0 --wait=false, scale sts/grows --replicas=4]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surging}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: surging}
  template:
    metadata:
      labels: {app: surging}
      annotations: {podsim/shutdown: 20s}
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
      annotations: {podsim/shutdown: 20s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: fenced}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: fenced}
  template:
    metadata:
      labels: {app: fenced}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: stuck}
spec:
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: stuck}
  template:
    metadata:
      labels: {app: stuck}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: low}
spec:
  replicas: 3
  serviceName: low
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app: low}
  template:
    metadata:
      labels: {app: low}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: middle}
spec:
  replicas: 3
  serviceName: middle
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app: middle}
  template:
    metadata:
      labels: {app: middle}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: usual}
spec:
  replicas: 3
  serviceName: usual
  selector:
    matchLabels: {app: usual}
  template:
    metadata:
      labels: {app: usual}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: grows}
spec:
  replicas: 2
  serviceName: grows
  podManagementPolicy: Parallel
  updateStrategy:
    rollingUpdate: {partition: 3}
  selector:
    matchLabels: {app: grows}
  template:
    metadata:
      labels: {app: grows}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: whole}
spec:
  replicas: 3
  serviceName: whole
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app: whole}
  template:
    metadata:
      labels: {app: whole}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: a}
