# Rollouts under hard spread and self-affinity: terminating pods count for anti-affinity and ports but
# not for spread; anti-affinity by revision; minDomains; namespace selectors.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: spread-meets-rollouts
  annotations:
    oracle/checks: |
      15s apart images
      15s apart message
      15s even zone
      15s wide zone
      15s wide message
      15s ported message
      15s near node
      15s blind message
      15s racks message
      15s typo count
      25s keyed images
      25s keyed node
      25s clump zone-shape
      25s four images
      25s apart images
      42s wide zone-shape
      42s ported images
      42s racks node
spec:
  duration: 44s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
    zones: [a, b, c]
  timeline:
  - at: 3s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: tenant
        namespace: team
        labels: {app: tenant}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {kubernetes.io/hostname: node-0}
  - at: 7s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: near
        labels: {app: near}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: tenant}
              topologyKey: kubernetes.io/hostname
              namespaceSelector:
                matchLabels: {tier: x}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: blind
        labels: {app: blind}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: tenant}
              topologyKey: kubernetes.io/hostname
  - at: 8s
    kubectl: ['set image deploy/apart deploy/keyed deploy/ported deploy/clump deploy/four app=app:2', delete pod
        -l app=even --wait=false]
  - at: 26s
    apply:
    - apiVersion: v1
      kind: Node
      metadata:
        name: extra
        labels: {kubernetes.io/hostname: extra, topology.kubernetes.io/zone: d, rack: one}
      status:
        capacity: {cpu: '4', memory: 16Gi, pods: '110'}
        allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {tier: x}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: apart}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: apart}
  template:
    metadata:
      labels: {app: apart}
      annotations: {podsim/shutdown: 10s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {app: apart}
            topologyKey: kubernetes.io/hostname
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: keyed}
spec:
  replicas: 3
  selector:
    matchLabels: {app: keyed}
  template:
    metadata:
      labels: {app: keyed}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {app: keyed}
            topologyKey: kubernetes.io/hostname
            matchLabelKeys: [pod-template-hash]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ported}
spec:
  replicas: 3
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: even}
spec:
  replicas: 3
  selector:
    matchLabels: {app: even}
  template:
    metadata:
      labels: {app: even}
      annotations: {podsim/shutdown: 20s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: even}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wide}
spec:
  replicas: 5
  selector:
    matchLabels: {app: wide}
  template:
    metadata:
      labels: {app: wide}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: wide}
        minDomains: 4
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: clump}
spec:
  replicas: 3
  selector:
    matchLabels: {app: clump}
  template:
    metadata:
      labels: {app: clump}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {app: clump}
            topologyKey: topology.kubernetes.io/zone
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: four}
spec:
  replicas: 4
  selector:
    matchLabels: {app: four}
  template:
    metadata:
      labels: {app: four}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {app: four}
            topologyKey: kubernetes.io/hostname
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo}
spec:
  replicas: 4
  selector:
    matchLabels: {app: typo}
  template:
    metadata:
      labels: {app: typo}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: other}
      nodeSelector: {kubernetes.io/hostname: node-0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: racks}
spec:
  replicas: 1
  selector:
    matchLabels: {app: racks}
  template:
    metadata:
      labels: {app: racks}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: racks}
