# Local volumes bind with the pod, by size, or at once and to the smallest; a released volume is not
# used again. ReadWriteOncePod keeps a second pod out, and allowedTopologies pick the zone.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: local-volumes
  annotations:
    oracle/checks: |
      20s db node
      20s db message
      20s early node
      20s huge message
      20s solo node
      20s solo message
      40s db node
      40s usurper node
      40s solo message
      58s db names
      58s db count
spec:
  duration: 60s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
    zones: [a, b, c]
  timeline:
  - at: 2s
    apply:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: early}
      spec:
        storageClassName: now
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: huge}
      spec:
        storageClassName: now
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 99Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: solo}
      spec:
        storageClassName: zonal
        accessModes: [ReadWriteOncePod]
        resources:
          requests: {storage: 5Gi}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 3
        serviceName: db
        volumeClaimTemplates:
        - metadata: {name: data}
          spec:
            storageClassName: local
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 5Gi}
        selector:
          matchLabels: {app: db}
        template:
          metadata:
            labels: {app: db}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: early
        labels: {app: early}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: early}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: huge
        labels: {app: huge}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: huge}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: solo}
      spec:
        replicas: 1
        selector:
          matchLabels: {app: solo}
        template:
          metadata:
            labels: {app: solo}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            volumes:
            - name: data
              persistentVolumeClaim: {claimName: solo}
  - at: 14s
    kubectl: ['set image deploy/solo app=app:2']
  - at: 22s
    apply:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: l3}
      spec:
        storageClassName: local
        capacity: {storage: 5Gi}
        accessModes: [ReadWriteOnce]
        local: {path: /mnt/disk}
        nodeAffinity:
          required:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/hostname
                operator: In
                values: [node-2]
  - {at: 28s, kubectl: label node node-2 disk=local}
  - at: 24s
    apply:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: usurper
        labels: {app: usurper}
      spec:
        containers:
        - {name: app, image: 'app:1'}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: solo}
        priorityClassName: high
  - at: 42s
    kubectl: [scale sts/db --replicas=2, delete pvc data-db-2]
  - {at: 47s, kubectl: scale sts/db --replicas=3}
  - at: 52s
    kubectl: [cordon node-0 node-1, delete pod db-0 --wait=false]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: now}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: disk.example
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values: [b]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: l0}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [node-0]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: l1}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [node-1]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: l2}
spec:
  storageClassName: local
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [node-2]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: n0}
spec:
  storageClassName: now
  capacity: {storage: 50Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [node-0]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: n2}
spec:
  storageClassName: now
  capacity: {storage: 6Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [node-2]
