# Three empty nodes for the lab in commands.txt, and what should be true after it.
#
#   podsim run scenarios/lab/cluster.yaml --script scenarios/lab/commands.txt
apiVersion: podsim/v1
kind: Scenario
metadata: {name: lab}
spec:
  nodePools:
  - {name: node, count: 3, allocatable: {cpu: 2, memory: 4Gi}}
  expect:
  - {metric: readyFinal, workload: shop/web, atLeast: 4}
  - {metric: readyMin, workload: shop/web, atLeast: 3}
