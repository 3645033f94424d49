# With backoffLimitPerIndex each index has its own retries and back-off, and maxFailedIndexes ends the
# Job.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: indexes-fail-alone
  annotations:
    oracle/checks: |
      14s retried count
      14s many count
      26s retried count
      26s skips count
      26s capped count
      26s many count
      36s retried count
spec:
  duration: 38s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 1
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 7s, kubectl: delete pod -l app=retried --wait=false}
  - {at: 7s, kubectl: delete pod -l app=many --wait=false}
  - {at: 8s, kubectl: delete pod -l app=skips --wait=false}
  - {at: 8s, kubectl: delete pod -l app=capped --wait=false}
  - {at: 28s, kubectl: delete pod -l app=retried --wait=false}
---
apiVersion: batch/v1
kind: Job
metadata: {name: retried}
spec:
  completionMode: Indexed
  parallelism: 1
  completions: 2
  backoffLimitPerIndex: 1
  template:
    metadata:
      labels: {app: retried}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
---
apiVersion: batch/v1
kind: Job
metadata: {name: skips}
spec:
  completionMode: Indexed
  parallelism: 2
  completions: 3
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels: {app: skips}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
---
apiVersion: batch/v1
kind: Job
metadata: {name: capped}
spec:
  completionMode: Indexed
  parallelism: 3
  completions: 3
  backoffLimitPerIndex: 0
  maxFailedIndexes: 1
  template:
    metadata:
      labels: {app: capped}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
---
apiVersion: batch/v1
kind: Job
metadata: {name: many}
spec:
  completionMode: Indexed
  parallelism: 8
  completions: 8
  backoffLimitPerIndex: 1
  template:
    metadata:
      labels: {app: many}
    spec:
      containers:
      - {name: app, image: 'app:1'}
      restartPolicy: Never
