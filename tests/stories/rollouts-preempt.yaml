# A surge pod preempts lower pods but never the old pods of its own priority; victims come back when
# the rollout ends. A class with policy Never waits, and a global default class protects.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: rollouts-preempt
  annotations:
    oracle/checks: |
      19s web images
      19s filler message
      19s big message
      19s polite message
      19s defaulted count
      19s plain message
      29s web images
      29s filler count
      29s apart node
      42s polite count
      42s holder count
      42s big images
      42s apart node
spec:
  duration: 44s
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
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
  - name: e
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  timeline:
  - at: 8s
    apply:
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: usual}
      value: 500
      globalDefault: true
  - at: 12s
    kubectl: ['set image deploy/web app=app:2', 'set image deploy/big app=app:2']
  - at: 12s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: polite}
      spec:
        replicas: 1
        selector:
          matchLabels: {app: polite}
        template:
          metadata:
            labels: {app: polite}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: '1'}
            nodeSelector: {podsim/pool: c}
            priorityClassName: polite
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: defaulted}
      spec:
        replicas: 1
        selector:
          matchLabels: {app: defaulted}
        template:
          metadata:
            labels: {app: defaulted}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: '2'}
            nodeSelector: {podsim/pool: e}
  - {at: 12s, kubectl: 'patch deploy apart -p ''{"spec":{"template":{"spec":{"priorityClassName":"high"}}}}'''}
  - at: 22s
    kubectl: [scale deploy/holder --replicas=3]
  - {at: 30s, kubectl: delete pod -l app=holder --wait=false}
  - {at: 30s, kubectl: 'patch deploy big -p ''{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'''}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: polite}
value: 2000
preemptionPolicy: Never
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: -10
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations: {podsim/startup: 8s}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '1'}
      nodeSelector: {podsim/pool: a}
      priorityClassName: high
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: filler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: filler}
  template:
    metadata:
      labels: {app: filler}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '1'}
      nodeSelector: {podsim/pool: a}
      priorityClassName: low
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: big}
spec:
  replicas: 1
  selector:
    matchLabels: {app: big}
  template:
    metadata:
      labels: {app: big}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: 1500m}
      nodeSelector: {podsim/pool: b}
      priorityClassName: high
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: holder}
spec:
  replicas: 2
  selector:
    matchLabels: {app: holder}
  template:
    metadata:
      labels: {app: holder}
      annotations: {podsim/shutdown: 3s}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '1'}
      nodeSelector: {podsim/pool: c}
      priorityClassName: low
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: apart}
spec:
  replicas: 2
  selector:
    matchLabels: {app: apart}
  template:
    metadata:
      labels: {app: apart}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {app: apart}
            topologyKey: kubernetes.io/hostname
      nodeSelector: {podsim/pool: d}
      priorityClassName: low
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  replicas: 1
  selector:
    matchLabels: {app: plain}
  template:
    metadata:
      labels: {app: plain}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '2'}
      nodeSelector: {podsim/pool: e}
