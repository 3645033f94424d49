# A full quota blocks a surge pod, counts terminating and Pending pods, and can be scoped to a
# priority class.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: quota-meets-rollouts
  annotations:
    oracle/checks: |
      9s scoped count
      9s free count
      9s limitless count
      9s classless count
      16s stuck images
      16s slow names
      30s slow names
      30s limitless count
      30s classless count
      62s stuck images
      62s tight images
spec:
  duration: 64s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 2
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: stuck, namespace: a}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: stuck}
        template:
          metadata:
            labels: {app: stuck}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tight, namespace: b}
      spec:
        replicas: 4
        strategy:
          rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
        selector:
          matchLabels: {app: tight}
        template:
          metadata:
            labels: {app: tight}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: 100m}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: slow, namespace: c}
      spec:
        replicas: 2
        serviceName: slow
        selector:
          matchLabels: {app: slow}
        template:
          metadata:
            labels: {app: slow}
            annotations: {podsim/shutdown: 8s}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: scoped, namespace: d}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: scoped}
        template:
          metadata:
            labels: {app: scoped}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            priorityClassName: high
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: free, namespace: d}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: free}
        template:
          metadata:
            labels: {app: free}
          spec:
            containers:
            - {name: app, image: 'app:1'}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: limitless, namespace: e}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: limitless}
        template:
          metadata:
            labels: {app: limitless}
          spec:
            containers:
            - name: app
              image: app:1
              resources:
                requests: {cpu: 100m}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: classless}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: classless}
        template:
          metadata:
            labels: {app: classless}
          spec:
            containers:
            - {name: app, image: 'app:1'}
            priorityClassName: later
  - at: 10s
    kubectl: ['set image deploy/stuck app=app:2 -n a', 'set image deploy/tight app=app:2 -n b', delete pod slow-1
        -n c --wait=false]
  - at: 12s
    apply:
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: later}
      value: 5
  - {at: 22s, kubectl: set resources deploy/limitless -n e --limits=cpu=1}
  - {at: 24s, kubectl: 'patch quota quota -n a -p ''{"spec":{"hard":{"pods":"4"}}}'''}
---
apiVersion: v1
kind: Namespace
metadata: {name: a}
---
apiVersion: v1
kind: Namespace
metadata: {name: b}
---
apiVersion: v1
kind: Namespace
metadata: {name: c}
---
apiVersion: v1
kind: Namespace
metadata: {name: d}
---
apiVersion: v1
kind: Namespace
metadata: {name: e}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: a}
spec:
  hard: {pods: '3'}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: b}
spec:
  hard: {requests.cpu: 400m}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: c}
spec:
  hard: {pods: '2'}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: d}
spec:
  hard: {pods: '1'}
  scopeSelector:
    matchExpressions:
    - scopeName: PriorityClass
      operator: In
      values: [high]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: e}
spec:
  hard: {limits.cpu: '4'}
