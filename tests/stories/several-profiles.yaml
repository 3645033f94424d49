# Each pod is placed by the profile that it names, or by none. A RuntimeClass adds overhead, a
# selector and tolerations; a node that grows wakes pods.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: several-profiles
  annotations:
    oracle/checks: |
      14s packed node
      14s fenced node
      14s outside message
      14s reckless node
      14s meek message
      14s nobody message
      14s strict zone
      14s strict message
      14s boxed node
      14s boxed message
      14s gated message
      27s nobody node
      27s tolerates node
      27s meek node
      27s gated count
spec:
  duration: 29s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
    zones: [a, b]
  - name: special
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
    zones: [c]
    taints: ['special=yes:NoSchedule']
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: packed}
      spec:
        replicas: 4
        selector:
          matchLabels: {app: packed}
        template:
          metadata:
            labels: {app: packed}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: 500m}
            schedulerName: packer
  - at: 7s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: fenced}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: fenced}
        template:
          metadata:
            labels: {app: fenced}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            schedulerName: fenced
    - apiVersion: v1
      kind: Pod
      metadata:
        name: outside
        labels: {app: outside}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        schedulerName: fenced
        nodeSelector: {kubernetes.io/hostname: node-0}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: reckless
        labels: {app: reckless}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        schedulerName: reckless
        nodeSelector: {podsim/pool: special}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: meek
        labels: {app: meek}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '3'}
        schedulerName: reckless
        nodeSelector: {kubernetes.io/hostname: node-0}
        priorityClassName: high
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: nobody}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: nobody}
        template:
          metadata:
            labels: {app: nobody}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            schedulerName: absent
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: strict}
      spec:
        replicas: 5
        selector:
          matchLabels: {app: strict}
        template:
          metadata:
            labels: {app: strict}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            schedulerName: strict
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: boxed}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: boxed}
        template:
          metadata:
            labels: {app: boxed}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: 500m}
            runtimeClassName: boxed
    - apiVersion: v1
      kind: Pod
      metadata:
        name: tolerates
        labels: {app: tolerates}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        nodeSelector: {podsim/pool: special}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: gated}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: gated}
        template:
          metadata:
            labels: {app: gated}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            schedulingGates:
            - {name: wait}
  - at: 16s
    kubectl: ['patch deploy nobody -p ''{"spec":{"template":{"spec":{"schedulerName":"fenced"}}}}''', 'patch pod
        tolerates --type=json -p ''[{"op":"add","path":"/spec/tolerations/-","value":{"key":"special","operator":"Exists"}}]''',
      scale deploy/packed --replicas=0, 'patch deploy gated -p ''{"spec":{"template":{"spec":{"schedulingGates":null}}}}''']
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- {schedulerName: default-scheduler}
- schedulerName: packer
  plugins:
    score:
      disabled:
      - {name: '*'}
      enabled:
      - {name: NodeResourcesFit, weight: 1}
  pluginConfig:
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: MostAllocated
        resources:
        - {name: cpu, weight: 1}
- schedulerName: fenced
  pluginConfig:
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: topology.kubernetes.io/zone
              operator: In
              values: [b]
- schedulerName: reckless
  plugins:
    multiPoint:
      disabled:
      - {name: TaintToleration}
      - {name: DefaultPreemption}
- schedulerName: strict
  pluginConfig:
  - name: PodTopologySpread
    args:
      defaultingType: List
      defaultConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: boxed}
handler: box
overhead:
  podFixed: {cpu: '1'}
scheduling:
  nodeSelector: {podsim/pool: special}
  tolerations:
  - {key: special, operator: Exists}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
---
apiVersion: v1
kind: Pod
metadata:
  name: seed
  labels: {app: seed}
spec:
  containers:
  - name: app
    image: app:1
    resources:
      requests: {cpu: '1'}
  nodeName: node-0
