# A nominated pod loses its room to a more important one, takes other room that frees sooner, and
# frees it when deleted. Preemption cures anti-affinity and ports, but not across nodes.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: nominations
  annotations:
    oracle/checks: |
      9s first message
      15s first message
      15s second message
      15s roams message
      15s small message
      15s across message
      15s ousts count
      15s v* names
      23s roams node
      23s small count
      36s first message
      36s second node
      36s ousts count
      36s v* names
spec:
  duration: 38s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: b
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
  - name: c
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: d
    count: 2
    allocatable: {cpu: 2, memory: 16Gi}
    zones: [z]
  - name: e
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  timeline:
  - at: 6s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: first
        labels: {app: first}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '2'}
        nodeSelector: {podsim/pool: a}
        priorityClassName: mid
    - apiVersion: v1
      kind: Pod
      metadata:
        name: roams
        labels: {app: roams}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '2'}
        nodeSelector: {podsim/pool: b}
        priorityClassName: mid
    - apiVersion: v1
      kind: Pod
      metadata:
        name: quits
        labels: {app: quits}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '2'}
        nodeSelector: {podsim/pool: c}
        priorityClassName: mid
    - apiVersion: v1
      kind: Pod
      metadata:
        name: across
        labels: {app: across}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: rival}
              topologyKey: topology.kubernetes.io/zone
        nodeSelector: {kubernetes.io/hostname: d-1}
        priorityClassName: high
    - apiVersion: v1
      kind: Pod
      metadata:
        name: ousts
        labels: {app: ousts}
      spec:
        containers:
        - name: app
          image: app:1
          ports:
          - {containerPort: 80, hostPort: 80}
        nodeSelector: {podsim/pool: e}
        priorityClassName: high
  - at: 10s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: second
        labels: {app: second}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '2'}
        nodeSelector: {podsim/pool: a}
        priorityClassName: high
    - apiVersion: v1
      kind: Pod
      metadata:
        name: small
        labels: {app: small}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: 200m}
        nodeSelector: {podsim/pool: c}
  - {at: 17s, kubectl: delete pod peer quits --wait=false}
  - {at: 24s, kubectl: label node e-0 a=b}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: mid}
value: 100
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: v1
kind: Pod
metadata:
  name: va
  labels: {app: va}
  annotations: {podsim/shutdown: 14s}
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
  name: vb
  labels: {app: vb}
  annotations: {podsim/shutdown: 25s}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: '2'}
  nodeSelector: {kubernetes.io/hostname: b-0}
---
apiVersion: v1
kind: Pod
metadata:
  name: peer
  labels: {app: peer}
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
  name: vc
  labels: {app: vc}
  annotations: {podsim/shutdown: 25s}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: 1500m}
  nodeSelector: {podsim/pool: c}
---
apiVersion: v1
kind: Pod
metadata:
  name: rival
  labels: {app: rival}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {kubernetes.io/hostname: d-0}
---
apiVersion: v1
kind: Pod
metadata:
  name: vport
  labels: {app: vport}
spec:
  containers:
  - name: app
    image: app:1
    ports:
    - {containerPort: 80, hostPort: 80}
  nodeSelector: {podsim/pool: e}
---
apiVersion: v1
kind: Pod
metadata:
  name: vguard
  labels: {app: vguard}
spec:
  containers:
  - {name: app, image: 'app:1'}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {app: ousts}
        topologyKey: kubernetes.io/hostname
  nodeSelector: {podsim/pool: e}
