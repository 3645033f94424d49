# Joins the shards of sweep-job.yaml. Its log is the verdict, and the files are in report/ on the volume.
apiVersion: batch/v1
kind: Job
metadata:
  name: podsim-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: podsim
        image: podsim:0.1.0
        command: [podsim]
        args: [merge, /results/shards, --out=/results/report]
        resources:
          requests: {cpu: "1", memory: 1Gi}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: results, mountPath: /results}]
      volumes: [{name: results, persistentVolumeClaim: {claimName: podsim-results}}]
