# Three nodes with one etcd and one Kafka, to try a cluster on one machine. See docs/cluster.md.
name: penstock-cluster
x-node: &node
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  image: penstock
  command: [serve, --listen, "0.0.0.0:8443", --etcd, "http://etcd:2379", --cluster-listen, "0.0.0.0:8444"]
  environment:
    PENSTOCK_PASSWORD: ${PENSTOCK_PASSWORD:?set it to at least 12 characters}
    PENSTOCK_SECRETS_KEY: ${PENSTOCK_SECRETS_KEY:?set it to a long passphrase}
  init: true
  restart: unless-stopped
  stop_grace_period: 90s
  depends_on: [etcd]
services:
  node-1: {<<: *node, hostname: node-1, ports: ["127.0.0.1:8441:8443"], volumes: ["node-1:/var/lib/penstock"]}
  node-2: {<<: *node, hostname: node-2, ports: ["127.0.0.1:8442:8443"], volumes: ["node-2:/var/lib/penstock"]}
  node-3: {<<: *node, hostname: node-3, ports: ["127.0.0.1:8443:8443"], volumes: ["node-3:/var/lib/penstock"]}
  etcd:
    image: ${ETCD_IMAGE:?set it to an image of etcd 3.4 or later}
    command: [etcd, --data-dir=/data, "--listen-client-urls=http://0.0.0.0:2379", "--advertise-client-urls=http://etcd:2379", --auto-compaction-retention=1h]
    volumes: ["etcd:/data"]
    restart: unless-stopped
  # In the flow, this is bootstrap_servers: kafka:9092.
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped
volumes: {node-1: {}, node-2: {}, node-3: {}, etcd: {}, kafka: {}}
