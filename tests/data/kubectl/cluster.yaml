# The cluster against which session.txt was recorded.
apiVersion: podsim/v1
kind: Scenario
metadata: {name: session}
spec:
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - {name: node, count: 2, allocatable: {cpu: 4, memory: 16Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node-1}
      initContainers: [{name: setup, image: 'setup:1'}]
      containers: [{name: app, image: 'web:1'}, {name: proxy, image: 'proxy:1'}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node-0}
      containers: [{name: app, image: 'db:1'}]
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {agent: wanted}
      containers: [{name: app, image: 'agent:1'}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: '0 3 1 1 *'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'report:1'}]
---
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {app: bare}}
spec:
  nodeName: node-0
  containers: [{name: app, image: 'bare:1'}]
