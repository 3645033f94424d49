# A failure policy keeps evictions out of a Job's count, but not plain deletes.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: job-ignores-disruptions
  annotations:
    oracle/checks: |
      13s spared count
      26s spared count
      26s plain count
      58s spared count
spec:
  duration: 60s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 6s, kubectl: drain node-0}
  - {at: 29s, kubectl: delete pods -l app=spared --wait=false}
---
apiVersion: batch/v1
kind: Job
metadata: {name: spared}
spec:
  backoffLimit: 0
  podFailurePolicy:
    rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: 'True'}]
  template:
    metadata:
      labels: {app: spared}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: kubernetes.io/hostname, operator: In, values: [node-0]}
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: plain}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: kubernetes.io/hostname, operator: In, values: [node-0]}
      containers:
      - {name: app, image: 'app:1'}
