image: registry.example.com/ogham:0.1.0
secretName: ogham-secrets
config: |
  [coordination]
  type = "zookeeper"
  hosts = ["zookeeper:2181"]

  [metadata]
  type = "postgresql"
  host = "postgresql"

  [deep_storage]
  type = "s3"
  bucket = "ogham"
  region = "eu-west-1"
