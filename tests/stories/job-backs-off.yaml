# A deleted pod is a Job's failure. The Job waits 10 s after the first and 20 s after the second,
# and gives up beyond its backoffLimit.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: job-backs-off
  annotations:
    oracle/checks: |
      13s patient count
      23s patient count
      23s hasty count
      41s patient count
      53s patient count
      53s hasty count
spec:
  duration: 55s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 6s, kubectl: delete pods --all --wait=false}
  - {at: 26s, kubectl: delete pods --all --wait=false}
---
apiVersion: batch/v1
kind: Job
metadata: {name: patient}
spec:
  template:
    metadata:
      labels: {app: patient}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hasty}
spec:
  backoffLimit: 1
  template:
    metadata:
      labels: {app: hasty}
    spec:
      restartPolicy: Never
      containers:
      - {name: app, image: 'app:1'}
