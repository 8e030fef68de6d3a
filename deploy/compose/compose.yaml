# Penstock stores in MongoDB the CSV that is posted to it. See docs/deploy.md.
name: penstock
services:
  penstock:
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    image: penstock
    # The canvas saves to the flow file, so it gets a copy in the volume.
    entrypoint: [sh, -c, "test -e flow.yaml || cat /first-flow.yaml > flow.yaml; exec penstock \"$$@\"", sh]
    command: [serve, flow.yaml, --listen, "0.0.0.0:8443", --param, host=0.0.0.0, --param, "mongo=mongo:27017"]
    environment:
      PENSTOCK_USERNAME: admin
      PENSTOCK_PASSWORD: ${PENSTOCK_PASSWORD:?set it to at least 12 characters}
      MONGO_PASSWORD: ${MONGO_PASSWORD:?set it}
    ports: ["127.0.0.1:8443:8443", "127.0.0.1:8081:8081"]
    volumes:
      - penstock:/var/lib/penstock
      - ./flow.yaml:/first-flow.yaml:ro
    init: true
    restart: unless-stopped
    stop_grace_period: 90s
    depends_on: [mongo]
  mongo:
    image: mongo:8
    environment:
      MONGO_INITDB_ROOT_USERNAME: penstock
      MONGO_INITDB_ROOT_PASSWORD: ${MONGO_PASSWORD:?set it}
    volumes: ["mongo:/data/db"]
    restart: unless-stopped
volumes:
  penstock: {}
  mongo: {}
