# Suspending a Job costs no retry and restarts its deadline. Without completions, the first success
# stops new pods. A finished Job takes its pods along after its time to live.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: job-suspend-and-deadline
  annotations:
    oracle/checks: |
      11s timed count
      11s brief count
      11s queue count
      28s timed count
      28s brief count
      41s timed count
spec:
  duration: 42s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 6s
    kubectl: >-
      patch job timed -p '{"spec":{"suspend":true}}'
  - at: 14s
    kubectl: >-
      patch job timed -p '{"spec":{"suspend":false}}'
---
apiVersion: batch/v1
kind: Job
metadata: {name: timed}
spec:
  parallelism: 2
  completions: 4
  backoffLimit: 0
  activeDeadlineSeconds: 20
  template:
    metadata:
      labels: {app: timed}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: brief}
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  ttlSecondsAfterFinished: 15
  template:
    metadata:
      labels: {app: brief}
      annotations: {podsim/runtime: 2s}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: queue}
spec:
  parallelism: 3
  template:
    metadata:
      labels: {app: queue}
      annotations: {podsim/runtime: 2s}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'app:1'}
