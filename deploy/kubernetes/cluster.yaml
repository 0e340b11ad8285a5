# A scheduler and workers for the Dask operator. Their settings are in the image.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: nbdask
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: &unprivileged
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes: &certificates
        - name: tls
          secret: {secretName: nbdask-tls}
      containers:
        - name: scheduler
          image: &image nbdask:0.2.0.dev0
          args: [dask, scheduler, --protocol=tls, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: tls, mountPath: /etc/nbdask/tls, readOnly: true}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: nbdask
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
  worker:
    replicas: 8
    spec:
      automountServiceAccountToken: false
      securityContext: *unprivileged
      volumes: *certificates
      containers:
        - name: worker
          image: *image
          args:
            - dask
            - worker
            # The address that the operator supplies is tcp://, which the scheduler refuses.
            - tls://nbdask-scheduler:8786
            - --name=$(DASK_WORKER_NAME)
            - --nthreads=1
            # Under the pod's limit, so that the nanny restarts a worker before the pod is killed.
            - --memory-limit=3.5GiB
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext: *confined
          volumeMounts: *mounts
