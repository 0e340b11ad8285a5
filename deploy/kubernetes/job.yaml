# The client. Only it sees the volume: it sends the workers their graphs, and writes the store.
apiVersion: batch/v1
kind: Job
metadata:
  name: nbdask-compare
spec:
  # Each new attempt resumes from the store.
  backoffLimit: 6
  podFailurePolicy:
    rules:
      # An eviction does not count as an attempt.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # The run is complete but some graphs failed, as they would again.
      - action: FailJob
        onExitCodes: {operator: In, values: [1]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nbdask-client
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # By default, each start changes the ownership of every file of the store.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: tls
          secret: {secretName: nbdask-tls}
        - name: data
          persistentVolumeClaim: {claimName: nbdask-data}
      containers:
        - name: job
          image: nbdask:0.2.0.dev0
          args:
            - python
            - /opt/nbdask/jobs/compare_corpus.py
            - --scheduler=tls://nbdask-scheduler:8786
            - networks
            - --store=networks.zarr
            - --out=distances.parquet
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/nbdask/tls, readOnly: true}
            - {name: data, mountPath: /data}
