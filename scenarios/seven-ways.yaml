# The seven ways to steer a pod, one a minute, ending with four pods spread 2:2 over two zones.
#
#   podsim get pods scenarios/seven-ways.yaml -o wide
#   podsim explain scenarios/seven-ways.yaml --pod likes-ssd
#   podsim describe node/b-0 scenarios/seven-ways.yaml --at 5m
apiVersion: podsim/v1
kind: Scenario
metadata: {name: seven-ways}
spec:
  nodePools:                        # one node in each zone: a-0, b-0 and c-0
  - {name: a, count: 1, zones: [a], labels: {disktype: ssd}, allocatable: &size {cpu: 4, memory: 16Gi}}
  - {name: b, count: 1, zones: [b], allocatable: *size}
  - {name: c, count: 1, zones: [c], labels: {disktype: hdd}, allocatable: *size}

  arrivals:
  - name: needs-ssd                 # 1. nodeSelector: only a-0 has the label
    count: 1
    from: 1m
    template: {spec: {nodeSelector: {disktype: ssd}}}

  - name: likes-ssd                 # 2. node affinity: a wish this time, and it is granted
    count: 2
    from: 2m
    template:
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 50, preference: {matchExpressions: [{key: disktype, operator: In, values: [ssd]}]}}

  - name: apart                     # 3. pod anti-affinity: one to a zone
    count: 3
    from: 3m
    template:
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: apart}}}

  - name: batch                     # 5. a toleration lets it onto the tainted c-0
    count: 1
    from: 5m30s
    template:
      spec:
        nodeSelector: {disktype: hdd}
        tolerations: &tolerant [{key: workload, value: batch, effect: NoSchedule}]

  - name: important                 # 6. priority: first in the queue, and it may preempt
    count: 1
    from: 6m
    template: {spec: {priorityClassName: high}}

  - name: evenly                    # 7. topology spread
    count: 4
    from: 7m
    template:
      spec:
        tolerations: *tolerant
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: evenly}}
        affinity:                   # keeps zone b out of the count: see cordoned-zone.yaml
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: disktype, operator: In, values: [ssd, hdd]}]}]

  timeline:
  - {at: 4m, kubectl: drain b-0}    # 4. cordon and drain: the third `apart` has no zone left
  - {at: 5m, kubectl: 'taint node c-0 workload=batch:NoSchedule'}

  expect:
  - {metric: readyFinal, workload: evenly, atLeast: 4}
  - {metric: zoneSkewFinal, workload: evenly, atMost: 0}
  - {metric: pendingFinal, workload: apart, atLeast: 1}
  - {metric: pendingFinal, atMost: 1}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100000
