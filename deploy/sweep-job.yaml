# A sweep in 8 shards, a pod for each. docs/studies.md has the steps.
# To change the number of shards, change both `completions` and the end of `--shard`.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: podsim-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: podsim-sweep
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
    # A pod that replaces an evicted one goes on where that stopped.
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget}]
    # Bad input is the same on every try.
    - action: FailJob
      onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: podsim
        image: podsim:0.1.0  # where you pushed the image of deploy/Dockerfile
        command: [podsim]
        args:
        - sweep
        - /input/scenario.yaml
        - --seeds=10000
        - --shard=$(JOB_COMPLETION_INDEX)/8
        - --threads=2
        - --out=/results/shards
        resources:
          requests: {cpu: "2", memory: 1Gi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: input, mountPath: /input, readOnly: true}
        - {name: results, mountPath: /results}
      volumes:
      - {name: input, configMap: {name: podsim-input}}
      - {name: results, persistentVolumeClaim: {claimName: podsim-results}}
