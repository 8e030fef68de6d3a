# Three nodes on an etcd and a Kafka that you run. See docs/cluster.md.
#   kubectl create secret generic penstock --from-literal=PENSTOCK_PASSWORD=... --from-literal=PENSTOCK_SECRETS_KEY=...
#   kubectl create secret generic penstock-etcd --from-file=ca.crt --from-file=tls.crt --from-file=tls.key
apiVersion: v1
kind: Service
metadata: {name: penstock}
spec:
  selector: {app: penstock}
  ports: [{name: https, port: 8443}]
  sessionAffinity: ClientIP
---
apiVersion: v1
kind: Service
metadata: {name: penstock-nodes}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: penstock}
  ports: [{name: nodes, port: 8444}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: penstock}
spec:
  serviceName: penstock-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: penstock}}
  template:
    metadata: {labels: {app: penstock}}
    spec:
      terminationGracePeriodSeconds: 90
      # Or Kubernetes would set PENSTOCK_ variables of its own.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: penstock
          image: penstock # built from deploy/Dockerfile
          args:
            - serve
            - --listen=0.0.0.0:8443
            - --hostname=penstock
            - --etcd=https://etcd:2379
            - --etcd-ca=/etcd/ca.crt
            - --etcd-cert=/etcd/tls.crt
            - --etcd-key=/etcd/tls.key
            - --node-name=$(POD)
            - --cluster-listen=0.0.0.0:8444
            - --cluster-advertise=$(POD).penstock-nodes
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          envFrom: [{secretRef: {name: penstock}}]
          ports: [{containerPort: 8443}, {containerPort: 8444}]
          startupProbe: {httpGet: {scheme: HTTPS, port: 8443, path: /health}, failureThreshold: 60}
          livenessProbe: {httpGet: {scheme: HTTPS, port: 8443, path: /health}}
          readinessProbe: {httpGet: {scheme: HTTPS, port: 8443, path: /ready}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/penstock}
            - {name: etcd, mountPath: /etcd, readOnly: true}
      volumes: [{name: etcd, secret: {secretName: penstock-etcd}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
