# Spread pods are woken by a matching pod that is bound or gone, not by one that begins to terminate;
# preemption can cure skew; policies for taints and affinity.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: spread-wake-ups
  annotations:
    oracle/checks: |
      17s web node
      17s mix names
      17s mix node
      17s ignores message
      17s self message
      17s lonely message
      26s self message
      37s self node
      37s lonely message
spec:
  duration: 39s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
    zones: [x, y]
  - name: b
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
    zones: [p, q]
  - name: c
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
    zones: [r, s]
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: 100m}
            topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: DoNotSchedule
              labelSelector:
                matchLabels: {app: web}
            nodeSelector: {podsim/pool: a}
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: ignores}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: ignores}
        template:
          metadata:
            labels: {app: ignores}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: DoNotSchedule
              labelSelector:
                matchLabels: {app: ignores}
              nodeAffinityPolicy: Ignore
            nodeSelector: {kubernetes.io/hostname: c-0}
  - at: 5s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: m1
        labels: {app: mix}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: 100m}
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: mix}
        nodeSelector: {podsim/pool: b}
        priorityClassName: high
  - at: 8s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: w9
        labels: {app: web}
        annotations: {podsim/shutdown: 8s}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeName: a-1
  - at: 8s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: s0
        labels: {app: self}
        annotations: {podsim/shutdown: 12s}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {kubernetes.io/hostname: c-0}
  - {at: 10s, kubectl: 'taint node c-1 no=way:NoSchedule'}
  - at: 13s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: s1
        labels: {app: self}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: self}
        nodeSelector: {podsim/pool: c}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: lonely
        labels: {app: lonely}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: lonely}
              topologyKey: topology.kubernetes.io/zone
            - labelSelector:
                matchLabels: {app: self}
              topologyKey: topology.kubernetes.io/zone
        nodeSelector: {podsim/pool: c}
  - {at: 18s, kubectl: delete pod s0 --wait=false}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
---
apiVersion: v1
kind: Pod
metadata:
  name: block
  labels: {app: block}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: '2'}
  nodeSelector: {kubernetes.io/hostname: a-1}
  priorityClassName: high
---
apiVersion: v1
kind: Pod
metadata:
  name: wall
  labels: {app: wall}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: '2'}
  nodeSelector: {kubernetes.io/hostname: b-1}
  priorityClassName: high
---
apiVersion: v1
kind: Pod
metadata:
  name: m0
  labels: {app: mix}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {kubernetes.io/hostname: b-0}
