# A claim outlives a scale-down and ties its ordinal to a zone, unless the retention policy deletes
# it.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: statefulset-claim-retention
  annotations:
    oracle/checks: |
      14s kept zone
      14s fresh zone
      45s kept zone
      45s fresh zone
spec:
  duration: 46s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    zones: [a, b]
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 16s, kubectl: scale statefulset kept fresh --replicas=0}
  - {at: 24s, kubectl: cordon node-0}
  - {at: 28s, kubectl: scale statefulset kept fresh --replicas=1}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: disk.example
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: kept}
spec:
  serviceName: kept
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: zonal
      resources: {requests: {storage: 1Gi}}
  selector:
    matchLabels: {app: kept}
  template:
    metadata:
      labels: {app: kept}
    spec:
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
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: fresh}
spec:
  serviceName: fresh
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: zonal
      resources: {requests: {storage: 1Gi}}
  selector:
    matchLabels: {app: fresh}
  template:
    metadata:
      labels: {app: fresh}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: kubernetes.io/hostname, operator: In, values: [node-0]}
      containers:
      - {name: app, image: 'app:1'}
