# Your build of deploy/Dockerfile, with its tag. Required.
image: ""
imagePullSecrets: []

# The name of a Secret whose keys become environment variables. Required. It must have
# OGHAM_AUTH_ADMIN_PASSWORD and OGHAM_AUTH_CLUSTER_SECRET, and may have others, such as
# OGHAM_METADATA_PASSWORD and OGHAM_DEEP_STORAGE_SECRET_ACCESS_KEY.
secretName: ""

# The text of ogham.toml. Required. It must name ZooKeeper, a database and deep storage, none of
# which this chart runs. See example-values.yaml.
config: ""

# The name of a Secret with tls.crt, tls.key and ca.crt, which turns on TLS for every port. The
# certificate must name *.RELEASE-peers.NAMESPACE.svc, and whatever clients call the cluster.
tlsSecretName: ""

# Other names by which clients call the cluster, such as an Ingress's.
allowedHosts: []

serviceType: ClusterIP
serviceAccountName: ""

# A StatefulSet for each group of roles. `memory` is server.memory. Leave room above it for the
# page cache, and in `data` as much again for Peons. Each group also takes a `storageClassName`, a
# `nodeSelector` and `tolerations`.
groups:
  master:
    replicas: 2
    memory: 512M
    storage: 1Gi
    resources:
      requests: { cpu: 500m, memory: 1Gi }
      limits: { memory: 1Gi }
  query:
    replicas: 2
    memory: 2G
    storage: 20Gi
    resources:
      requests: { cpu: 2, memory: 4Gi }
      limits: { memory: 4Gi }
  data:
    replicas: 2
    memory: 4G
    storage: 100Gi
    resources:
      requests: { cpu: 4, memory: 16Gi }
      limits: { memory: 16Gi }
