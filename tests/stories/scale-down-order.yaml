# Scale-down takes Pending, then unready, then cheap, then crowded, then young pods; overlapping
# rollouts and a rollout from broken pods.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: scale-down-order
  annotations:
    oracle/checks: |
      14s cost names
      14s sick images
      14s over images
      14s zero images
      14s allnew images
      22s cost names
      22s sick images
      22s over images
      22s zero images
      22s allnew images
      22s gone count
      40s cost names
      40s age names
      40s gone images
      40s over images
      40s zero images
      40s sick images
spec:
  duration: 42s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: cost}
      spec:
        replicas: 5
        selector:
          matchLabels: {app: cost}
        template:
          metadata:
            labels: {app: cost}
          spec:
            containers:
            - {name: app, image: 'app:1'}
  - at: 5s
    kubectl: [annotate pod c0 controller.kubernetes.io/pod-deletion-cost=-5, annotate pod c3 controller.kubernetes.io/pod-deletion-cost=100,
      annotate pod c2 controller.kubernetes.io/pod-deletion-cost=7]
  - at: 7s
    kubectl: [scale rs/cost --replicas=4, 'patch deploy over -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch deploy zero -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch deploy allnew -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'patch deploy gone -p ''{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}''',
      'set image deploy/sick app=app:2']
  - at: 15s
    kubectl: [scale rs/cost --replicas=2, 'set image deploy/over app=app:3', scale deploy/zero --replicas=7, scale
        deploy/allnew --replicas=2, scale deploy/gone --replicas=0, 'set image deploy/sick app=app:3']
  - at: 22s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: young
        labels: {app: age}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeName: node-0
  - at: 23s
    kubectl: [scale rs/cost --replicas=1, scale deploy/gone --replicas=4, scale deploy/over --replicas=11, 'patch
        deploy zero -p ''{"spec":{"strategy":{"rollingUpdate":{"maxSurge":2,"maxUnavailable":3}}}}''', scale deploy/sick
        --replicas=9]
  - at: 27s
    apply:
    - apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: age}
      spec:
        replicas: 1
        selector:
          matchLabels: {app: age}
        template:
          metadata:
            labels: {app: age}
          spec:
            containers:
            - {name: app, image: 'app:1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: c0
  labels: {app: cost}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: node-0
---
apiVersion: v1
kind: Pod
metadata:
  name: c1
  labels: {app: cost}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: node-1
---
apiVersion: v1
kind: Pod
metadata:
  name: c2
  labels: {app: cost}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: node-2
---
apiVersion: v1
kind: Pod
metadata:
  name: c3
  labels: {app: cost}
  annotations: {podsim/startup: never}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: node-2
---
apiVersion: v1
kind: Pod
metadata:
  name: c4
  labels: {app: cost}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {'no': where}
---
apiVersion: v1
kind: Pod
metadata:
  name: old
  labels: {app: age}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: node-0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sick}
spec:
  replicas: 4
  selector:
    matchLabels: {app: sick}
  template:
    metadata:
      labels: {app: sick}
      annotations: {podsim/startup: never}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: over}
spec:
  replicas: 6
  selector:
    matchLabels: {app: over}
  template:
    metadata:
      labels: {app: over}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: zero}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  selector:
    matchLabels: {app: zero}
  template:
    metadata:
      labels: {app: zero}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: allnew}
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  selector:
    matchLabels: {app: allnew}
  template:
    metadata:
      labels: {app: allnew}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gone}
spec:
  replicas: 4
  selector:
    matchLabels: {app: gone}
  template:
    metadata:
      labels: {app: gone}
    spec:
      containers:
      - {name: app, image: 'app:1'}
