# Preemption spends a Job's retries; a Job's pods under a maxUnavailable budget block a drain; Indexed
# Jobs, replacement after shutdown, parallelism changes and time to live.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: jobs-under-pressure
  annotations:
    oracle/checks: |
      11s brief count
      11s indexed count
      15s fragile count
      15s boss count
      15s budgeted count
      15s counted count
      15s patient count
      15s eager count
      15s shrunk count
      25s indexed count
      25s brief count
      25s counted count
      25s eager count
      46s indexed count
      46s patient count
      46s eager count
      46s shrunk count
      46s counted count
      46s fragile count
spec:
  duration: 48s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: a
    count: 1
    allocatable: {cpu: 2, memory: 16Gi}
  - name: b
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: c
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  - name: d
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 7s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: boss
        labels: {app: boss}
      spec:
        containers:
        - name: app
          image: app:1
          resources:
            requests: {cpu: '1'}
        nodeSelector: {podsim/pool: a}
        priorityClassName: high
  - {at: 7s, kubectl: drain b-0 --timeout=8s, mayFail: true}
  - {at: 7s, kubectl: drain c-0 --timeout=8s, mayFail: true}
  - at: 8s
    kubectl: [delete pod -l app=patient --wait=false, delete pod -l app=eager --wait=false, 'patch job shrunk -p
        ''{"spec":{"parallelism":1}}''']
  - at: 26s
    kubectl: [uncordon c-0, 'patch job shrunk -p ''{"spec":{"parallelism":3}}''']
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: batch/v1
kind: Job
metadata: {name: fragile}
spec:
  backoffLimit: 0
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels: {app: fragile}
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          requests: {cpu: '1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: a}
---
apiVersion: batch/v1
kind: Job
metadata: {name: budgeted}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {app: budgeted}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: b}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budgeted}
spec:
  selector:
    matchLabels: {app: budgeted}
  maxUnavailable: 1
---
apiVersion: batch/v1
kind: Job
metadata: {name: counted}
spec:
  parallelism: 3
  completions: 3
  template:
    metadata:
      labels: {app: counted}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: counted}
spec:
  selector:
    matchLabels: {app: counted}
  minAvailable: 2
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  parallelism: 2
  completions: 3
  template:
    metadata:
      labels: {app: indexed}
      annotations: {podsim/runtime: 12s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: patient}
spec:
  podReplacementPolicy: Failed
  template:
    metadata:
      labels: {app: patient}
      annotations: {podsim/shutdown: 14s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: eager}
spec:
  template:
    metadata:
      labels: {app: eager}
      annotations: {podsim/shutdown: 25s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shrunk}
spec:
  parallelism: 4
  completions: 9
  template:
    metadata:
      labels: {app: shrunk}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: brief}
spec:
  ttlSecondsAfterFinished: 12
  template:
    metadata:
      labels: {app: brief}
      annotations: {podsim/runtime: 2s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
      nodeSelector: {podsim/pool: d}
