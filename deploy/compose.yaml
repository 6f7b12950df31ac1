# A cluster on one machine, with two copies of each segment. See docs/install.md.
name: ogham

x-ogham: &ogham
  image: ogham:0.1.0
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on: [zookeeper, postgresql]
  environment:
    OGHAM_SERVER_MEMORY: 1G
    OGHAM_AUTH_ADMIN_PASSWORD: ${OGHAM_AUTH_ADMIN_PASSWORD:?Choose a password for the user admin}
    OGHAM_AUTH_CLUSTER_SECRET: ${OGHAM_AUTH_CLUSTER_SECRET:?Make one with openssl rand -hex 32}
    OGHAM_COORDINATION_TYPE: zookeeper
    OGHAM_COORDINATION_HOSTS: zookeeper:2181
    OGHAM_METADATA_TYPE: postgresql
    OGHAM_METADATA_HOST: postgresql
    OGHAM_METADATA_PASSWORD: &database-password ${OGHAM_METADATA_PASSWORD:?Choose one for PostgreSQL}
    OGHAM_DEEP_STORAGE_PATH: /mnt/deep-storage

# A process is known by its host's name, which must therefore outlast its container.
services:
  query:
    <<: *ogham
    hostname: query
    command: [serve, --roles, query]
    ports: ["127.0.0.1:8888:8888"]
    volumes: [query:/var/lib/ogham]

  master:
    <<: *ogham
    hostname: master
    command: [serve, --roles, master]
    volumes: [master:/var/lib/ogham, deep-storage:/mnt/deep-storage]

  data-1:
    <<: *ogham
    hostname: data-1
    command: [serve, --roles, data]
    volumes: [data-1:/var/lib/ogham, deep-storage:/mnt/deep-storage]

  data-2:
    <<: *ogham
    hostname: data-2
    command: [serve, --roles, data]
    volumes: [data-2:/var/lib/ogham, deep-storage:/mnt/deep-storage]

  zookeeper:
    image: zookeeper:3.9
    restart: unless-stopped
    volumes: [zookeeper-data:/data, zookeeper-log:/datalog]

  postgresql:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: ogham
      POSTGRES_PASSWORD: *database-password
    volumes: [postgresql:/var/lib/postgresql]

volumes:
  query:
  master:
  data-1:
  data-2:
  deep-storage:
  zookeeper-data:
  zookeeper-log:
  postgresql:
