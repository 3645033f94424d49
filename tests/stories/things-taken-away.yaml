# Deleting a namespace, a priority class or a quota; force-deleting a pod; a pod for a node that comes
# later; refused edits change nothing; sidecars and init containers count.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: things-taken-away
  annotations:
    oracle/checks: |
      18s classed count
      18s forced count
      18s graceful count
      18s early node
      18s sidecar message
      18s fixed images
      18s waits message
      18s pinned count
      32s doomed count
      32s capped count
      32s made count
      32s lone count
      32s fixed count
      32s pinned node
spec:
  duration: 34s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: b
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: c
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: d
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: doomed, namespace: doomed}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: doomed}
        template:
          metadata:
            labels: {app: doomed}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            nodeSelector: {podsim/pool: d}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: capped, namespace: capped}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: capped}
        template:
          metadata:
            labels: {app: capped}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            nodeSelector: {podsim/pool: d}
  - at: 4s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: waits
        labels: {app: waits}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '1'}
        nodeSelector: {podsim/pool: c}
  - {at: 8s, kubectl: delete ns doomed --wait=false}
  - at: 8s
    kubectl: [delete pc temp, scale deploy/classed --replicas=3, delete quota quota -n capped]
  - {at: 9s, kubectl: delete pod forced-0 --force --grace-period=0}
  - {at: 9s, kubectl: delete pod -l app=graceful --wait=false}
  - at: 10s
    apply:
    - apiVersion: v1
      kind: Node
      metadata:
        name: late-0
        labels: {kubernetes.io/hostname: late-0}
      status:
        capacity: {cpu: '4', memory: 16Gi, pods: '110'}
        allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  - {at: 10s, kubectl: 'set image job/fixed app=app:2', mayFail: true}
  - {at: 11s, kubectl: 'patch deploy pinned -p ''{"spec":{"selector":{"matchLabels":{"app":"x"}}}}''', mayFail: true}
  - {at: 11s, kubectl: 'patch pod waits -p ''{"spec":{"nodeSelector":{"podsim/pool":"d"}}}''', mayFail: true}
  - at: 20s
    kubectl: ['create deployment made --image=app:1 --replicas=2', 'run lone --image=app:1 --labels=app=lone', delete
        job fixed]
  - {at: 20s, kubectl: drain d-0 --pod-selector app=pinned}
---
apiVersion: v1
kind: Namespace
metadata: {name: doomed}
---
apiVersion: v1
kind: Namespace
metadata: {name: capped}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: temp}
value: 10
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: capped}
spec:
  hard: {count/pods: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: classed}
spec:
  replicas: 2
  selector:
    matchLabels: {app: classed}
  template:
    metadata:
      labels: {app: classed}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeSelector: {podsim/pool: d}
      priorityClassName: temp
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: forced}
spec:
  replicas: 1
  serviceName: forced
  selector:
    matchLabels: {app: forced}
  template:
    metadata:
      labels: {app: forced}
      annotations: {podsim/shutdown: 25s}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '2'}
      nodeSelector: {podsim/pool: a}
---
apiVersion: v1
kind: Pod
metadata:
  name: early
  labels: {app: early}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeName: late-0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sidecar}
spec:
  replicas: 2
  selector:
    matchLabels: {app: sidecar}
  template:
    metadata:
      labels: {app: sidecar}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: 500m}
      initContainers:
      - name: side
        image: app:1
        resources:
          requests: {cpu: 400m}
        restartPolicy: Always
      - name: init
        image: app:1
        resources:
          requests: {cpu: 700m}
      nodeSelector: {podsim/pool: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: graceful}
spec:
  replicas: 1
  selector:
    matchLabels: {app: graceful}
  template:
    metadata:
      labels: {app: graceful}
      annotations: {podsim/shutdown: 20s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      terminationGracePeriodSeconds: 0
      nodeSelector: {podsim/pool: d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fixed}
spec:
  template:
    metadata:
      labels: {app: fixed}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
---
apiVersion: v1
kind: Pod
metadata:
  name: resized
  labels: {app: resized}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: '2'}
  nodeSelector: {podsim/pool: c}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  replicas: 2
  selector:
    matchLabels: {app: pinned}
  template:
    metadata:
      labels: {app: pinned}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      nodeName: d-0
