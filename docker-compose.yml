# Three Holdfast nodes on one host. docs/operations.md lists the variables.
#
#   docker compose up -d                    clients on 127.0.0.1:6379, 6380 and 6381,
#                                           Sentinel on 26379, 26380 and 26381,
#                                           HTTP on 8379, 8380 and 8381
#   docker compose up -d node4              a fourth node joins, on 6382
#   docker compose down                     keeps the data
#   docker compose --profile extra down -v  deletes the data and the secret

x-holdfast: &holdfast
  image: ${HOLDFAST_IMAGE:-holdfast}
  pull_policy: never # the service "secret" builds it, once for all
  read_only: true
  cap_drop: [ALL]

x-node: &node
  <<: *holdfast
  command: [serve, "--initial-cluster=node1=node1:16379,node2=node2:16379,node3=node3:16379"]
  depends_on: &after-secret
    secret:
      condition: service_completed_successfully
  restart: unless-stopped # also after Docker or the host has restarted
  healthcheck:
    test: [CMD, holdfast, status, --timeout=4s]
    interval: 3s
    timeout: 5s
    retries: 3
    start_period: 30s

x-environment: &environment
  HOLDFAST_CLUSTER_SECRET_FILE: /secret/cluster.secret
  HOLDFAST_PASSWORD: ${HOLDFAST_PASSWORD:-}
  # Only this host's loopback and this network's containers reach the ports.
  HOLDFAST_ALLOW_NO_PASSWORD: "true"
  # Containers ask the first Sentinel, and are sent to node1:6379. The host
  # asks the second, which is published, and is sent to 127.0.0.1:6379.
  HOLDFAST_SENTINEL_LISTEN: 0.0.0.0:26379
  HOLDFAST_EXTERNAL_SENTINEL_LISTEN: 0.0.0.0:27379
  HOLDFAST_HTTP_LISTEN: 0.0.0.0:8379
  # Three nodes share the host. maxmemory is a third of each one's part.
  HOLDFAST_MEMORY: ${HOLDFAST_MEMORY:-33%}
  HOLDFAST_MAXMEMORY: ${HOLDFAST_MAXMEMORY:-}

services:
  # Makes the cluster's secret at the first start, and keeps it afterwards.
  secret:
    <<: *holdfast
    build:
      context: .
      args:
        - BUILDER_IMAGE # from the environment, if it is set
    command: [init-secret, /secret/cluster.secret]
    network_mode: none
    volumes: ["secret:/secret"]

  node1:
    <<: *node
    hostname: node1
    environment:
      <<: *environment
      HOLDFAST_ID: node1
      HOLDFAST_EXTERNAL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE1_PORT:-6379}
      HOLDFAST_EXTERNAL_SENTINEL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE1_SENTINEL_PORT:-26379}
    ports:
      - 127.0.0.1:${HOLDFAST_NODE1_PORT:-6379}:6379
      - 127.0.0.1:${HOLDFAST_NODE1_SENTINEL_PORT:-26379}:27379
      - 127.0.0.1:${HOLDFAST_NODE1_HTTP_PORT:-8379}:8379
    volumes: ["node1:/data", "secret:/secret:ro"]

  node2:
    <<: *node
    hostname: node2
    environment:
      <<: *environment
      HOLDFAST_ID: node2
      HOLDFAST_EXTERNAL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE2_PORT:-6380}
      HOLDFAST_EXTERNAL_SENTINEL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE2_SENTINEL_PORT:-26380}
    ports:
      - 127.0.0.1:${HOLDFAST_NODE2_PORT:-6380}:6379
      - 127.0.0.1:${HOLDFAST_NODE2_SENTINEL_PORT:-26380}:27379
      - 127.0.0.1:${HOLDFAST_NODE2_HTTP_PORT:-8380}:8379
    volumes: ["node2:/data", "secret:/secret:ro"]

  node3:
    <<: *node
    # Docker resets a connection that comes before a node listens. This gives node1
    # a head start, and a command sent there then waits for the other two.
    depends_on:
      <<: *after-secret
      node1:
        condition: service_started
    hostname: node3
    environment:
      <<: *environment
      HOLDFAST_ID: node3
      HOLDFAST_EXTERNAL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE3_PORT:-6381}
      HOLDFAST_EXTERNAL_SENTINEL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE3_SENTINEL_PORT:-26381}
    ports:
      - 127.0.0.1:${HOLDFAST_NODE3_PORT:-6381}:6379
      - 127.0.0.1:${HOLDFAST_NODE3_SENTINEL_PORT:-26381}:27379
      - 127.0.0.1:${HOLDFAST_NODE3_HTTP_PORT:-8381}:8379
    volumes: ["node3:/data", "secret:/secret:ro"]

  node4:
    <<: *node
    profiles: [extra]
    restart: on-failure # once it is removed it exits with 0, and must stay down
    command: [serve, "--join=node1:16379,node2:16379,node3:16379"]
    hostname: node4
    environment:
      <<: *environment
      HOLDFAST_ID: node4
      HOLDFAST_EXTERNAL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE4_PORT:-6382}
      HOLDFAST_EXTERNAL_SENTINEL_ADVERTISE: 127.0.0.1:${HOLDFAST_NODE4_SENTINEL_PORT:-26382}
    ports:
      - 127.0.0.1:${HOLDFAST_NODE4_PORT:-6382}:6379
      - 127.0.0.1:${HOLDFAST_NODE4_SENTINEL_PORT:-26382}:27379
      - 127.0.0.1:${HOLDFAST_NODE4_HTTP_PORT:-8382}:8379
    volumes: ["node4:/data", "secret:/secret:ro"]

networks:
  default:
    name: ${HOLDFAST_NETWORK:-holdfast}

volumes:
  secret:
  node1:
  node2:
  node3:
  node4:
