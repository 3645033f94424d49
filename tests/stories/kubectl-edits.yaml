# Apply removes what it set before and restores replicas; undo, to a revision too; paused Deployments;
# scaling an owned ReplicaSet; deleting ReplicaSets and orphaning.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: kubectl-edits
  annotations:
    oracle/checks: |
      14s applied node
      14s owned count
      14s orphan count
      14s paused count
      14s kept names
      14s frozen images
      14s hot images
      25s applied node
      25s unpinned count
      25s orphan count
      25s kept names
      25s owned count
      25s frozen images
      35s history images
      35s forgetful images
      35s paused count
      35s frozen images
      35s applied count
      35s unpinned count
      45s history images
      45s unpinned count
      45s owned count
spec:
  duration: 47s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  - name: other
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 6s
    kubectl: [scale deploy/applied --replicas=5, 'set image deploy/history app=app:2', delete deploy orphan --cascade=orphan,
      delete sts kept --cascade=orphan, 'set image deploy/forgetful app=app:2']
  - at: 6s
    kubectl: [scale rs -l app=owned --replicas=1, rollout pause deploy/frozen, 'set image deploy/frozen app=app:2',
      scale deploy/frozen --replicas=3, 'set image pod -l app=hot app=app:9']
  - at: 15s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: applied}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: applied}
        template:
          metadata:
            labels: {app: applied}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector:
                    matchLabels: {app: applied}
                  topologyKey: kubernetes.io/hostname
            nodeSelector: {podsim/pool: node}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: unpinned}
      spec:
        selector:
          matchLabels: {app: unpinned}
        template:
          metadata:
            labels: {app: unpinned}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: orphan}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: orphan}
        template:
          metadata:
            labels: {app: orphan}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: kept}
      spec:
        replicas: 3
        serviceName: kept
        selector:
          matchLabels: {app: kept}
        template:
          metadata:
            labels: {app: kept}
          spec:
            containers:
            - {name: app, image: 'app:1'}
  - at: 15s
    kubectl: ['set image deploy/history app=app:3', delete rs -l app=owned, delete rs -l app=frozen]
  - {at: 26s, kubectl: rollout undo deploy/history --to-revision=1}
  - {at: 26s, kubectl: rollout undo deploy/forgetful, mayFail: true}
  - {at: 26s, kubectl: rollout resume deploy/paused deploy/frozen}
  - at: 26s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: applied}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: applied}
        template:
          metadata:
            labels: {app: applied}
          spec:
            containers:
            - {name: app, image: 'app:1'}
  - {at: 26s, kubectl: 'patch deploy unpinned -p ''{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}'''}
  - at: 36s
    kubectl: [rollout undo deploy/history, 'patch deploy unpinned --type=json -p ''[{"op":"remove","path":"/spec/template/spec/nodeSelector"}]''',
      delete deploy owned --cascade=foreground --wait=false]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: applied}
spec:
  replicas: 2
  selector:
    matchLabels: {app: applied}
  template:
    metadata:
      labels: {app: applied}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: other}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unpinned}
spec:
  replicas: 3
  selector:
    matchLabels: {app: unpinned}
  template:
    metadata:
      labels: {app: unpinned}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: history}
spec:
  replicas: 2
  selector:
    matchLabels: {app: history}
  template:
    metadata:
      labels: {app: history}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: owned}
spec:
  replicas: 3
  selector:
    matchLabels: {app: owned}
  template:
    metadata:
      labels: {app: owned}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orphan}
spec:
  replicas: 2
  selector:
    matchLabels: {app: orphan}
  template:
    metadata:
      labels: {app: orphan}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused}
spec:
  replicas: 2
  paused: true
  selector:
    matchLabels: {app: paused}
  template:
    metadata:
      labels: {app: paused}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: kept}
spec:
  replicas: 2
  serviceName: kept
  selector:
    matchLabels: {app: kept}
  template:
    metadata:
      labels: {app: kept}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: forgetful}
spec:
  replicas: 1
  revisionHistoryLimit: 0
  selector:
    matchLabels: {app: forgetful}
  template:
    metadata:
      labels: {app: forgetful}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frozen}
spec:
  replicas: 2
  selector:
    matchLabels: {app: frozen}
  template:
    metadata:
      labels: {app: frozen}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hot}
spec:
  replicas: 2
  selector:
    matchLabels: {app: hot}
  template:
    metadata:
      labels: {app: hot}
    spec:
      containers:
      - {name: app, image: 'app:1'}
