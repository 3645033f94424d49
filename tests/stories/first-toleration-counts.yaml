# Of two tolerations for one taint, the first counts. A taint that goes and comes back restarts the
# clock.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: first-toleration-counts
  annotations:
    oracle/checks: |
      14s lodger names
      32s lodger names
      44s lodger names
spec:
  duration: 45s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 4s
    kubectl: >-
      taint node node-0 repair:NoExecute
  - at: 16s
    kubectl: >-
      taint node node-0 repair:NoExecute-
  - at: 19s
    kubectl: >-
      taint node node-0 repair:NoExecute
---
apiVersion: v1
kind: Pod
metadata:
  name: short-first
  labels: {app: lodger}
spec:
  nodeName: node-0
  tolerations:
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 4}
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 100}
  containers:
  - {name: app, image: 'bare:1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: long-first
  labels: {app: lodger}
spec:
  nodeName: node-0
  tolerations:
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 100}
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 4}
  containers:
  - {name: app, image: 'bare:1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: unlimited-first
  labels: {app: lodger}
spec:
  nodeName: node-0
  tolerations:
  - {key: repair, operator: Exists, effect: NoExecute}
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 4}
  containers:
  - {name: app, image: 'bare:1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: restarted
  labels: {app: lodger}
spec:
  nodeName: node-0
  tolerations:
  - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 19}
  containers:
  - {name: app, image: 'bare:1'}
