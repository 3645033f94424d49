# A pod kept out by another pod's anti-affinity is not woken when that pod goes, nor one with two
# terms when one is met; any taint change wakes both. Ports, affinity and labels do wake.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: missed-wake-ups
  annotations:
    oracle/checks: |
      9s shy message
      9s two message
      9s port2 message
      9s friend message
      9s picky message
      9s gated message
      18s shy message
      18s two message
      18s port2 count
      18s friend count
      18s one count
      18s gated message
      18s picky message
      27s shy count
      27s two count
      27s picky count
      27s gated count
      27s moved count
      35s shy count
      35s two count
spec:
  duration: 37s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: b
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: c
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: d
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: e
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 4s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: shy
        labels: {app: shy}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: a}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: two
        labels: {app: two}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: x}
              topologyKey: kubernetes.io/hostname
            - labelSelector:
                matchLabels: {app: z}
              topologyKey: kubernetes.io/hostname
        nodeSelector: {podsim/pool: b}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: port2
        labels: {app: port2}
      spec:
        containers:
        - name: app
          image: app:1
          ports:
          - {containerPort: 80, hostPort: 80}
        nodeSelector: {podsim/pool: c}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: friend
        labels: {app: friend}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: host}
              topologyKey: kubernetes.io/hostname
        nodeSelector: {podsim/pool: d}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: picky
        labels: {app: picky}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {disk: ssd}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: one
        labels: {app: one}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: y}
              topologyKey: kubernetes.io/hostname
        nodeSelector: {podsim/pool: e}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: gated
        labels: {app: gated}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        schedulingGates:
        - {name: a}
        - {name: b}
        nodeSelector: {podsim/pool: d}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: moved
        labels: {app: moved}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: renamed}
              topologyKey: kubernetes.io/hostname
        nodeSelector: {podsim/pool: d}
  - at: 11s
    kubectl: [delete pod guard x port --wait=false, label pod y app=gone --overwrite, 'patch pod gated --type=json
        -p ''[{"op":"remove","path":"/spec/schedulingGates/0"}]''']
  - at: 11s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: host
        labels: {app: host}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: d}
  - at: 20s
    kubectl: [label node d-0 disk=ssd, 'patch pod gated --type=json -p ''[{"op":"remove","path":"/spec/schedulingGates"}]''',
      label pod host app=renamed --overwrite]
  - {at: 29s, kubectl: 'taint node e-0 any=thing:PreferNoSchedule'}
---
apiVersion: v1
kind: Pod
metadata:
  name: guard
  labels: {app: guard}
spec:
  containers:
  - {name: app, image: 'app:1'}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {app: shy}
        topologyKey: kubernetes.io/hostname
  nodeSelector: {podsim/pool: a}
---
apiVersion: v1
kind: Pod
metadata:
  name: x
  labels: {app: x}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: b}
---
apiVersion: v1
kind: Pod
metadata:
  name: port
  labels: {app: port}
spec:
  containers:
  - name: app
    image: app:1
    ports:
    - {containerPort: 80, hostPort: 80}
  nodeSelector: {podsim/pool: c}
---
apiVersion: v1
kind: Pod
metadata:
  name: y
  labels: {app: y}
spec:
  containers:
  - {name: app, image: 'app:1'}
  nodeSelector: {podsim/pool: e}
