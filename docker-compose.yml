# A leaderboard to try: see docs/deploying.md.
#
#   docker compose up --wait
#   docker compose exec postgres psql -U postgres game -c 'SELECT * FROM board.top(10)'
#
# The board is at http://localhost:9187/, as "docker compose logs replicator" says.
name: pgrank

x-replicator: &replicator
  build: .
  environment:
    PGRANK_SOURCE: postgres://postgres@postgres:5432/game
    PGPASSWORD: &password ${POSTGRES_PASSWORD:-pgrank}
    PGRANK_REDIS: redis://redis:6379 # needed only once there is a cache
  read_only: true
  cap_drop: [ALL]

x-health: &health
  interval: 2s
  timeout: 2s
  retries: 5
  start_period: 1m

services:
  postgres:
    image: postgres:18
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=1GB]
    environment:
      POSTGRES_DB: game
      POSTGRES_PASSWORD: *password
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes:
      - data:/var/lib/postgresql # since 18, the image keeps its cluster below this
      - ./deploy/compose:/docker-entrypoint-initdb.d:ro
    shm_size: 256mb
    healthcheck:
      <<: *health
      # Without -h it would pass while the init scripts run, on a server that only has a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres, -d, game]
    restart: unless-stopped

  create-index:
    <<: *replicator
    command: [index, create, board, --table, players, --order-by, score DESC, --select, name, --if-not-exists]
    depends_on:
      postgres: {condition: service_healthy}

  replicator:
    <<: *replicator
    # The boards have no login. Only the 127.0.0.1 under ports keeps other machines from them.
    command: [run, --listen, ":9187", --browse, --browse-host, "localhost:${REPLICATOR_PORT:-9187}"]
    ports: ["127.0.0.1:${REPLICATOR_PORT:-9187}:9187"]
    depends_on:
      create-index: {condition: service_completed_successfully}
      # "up --wait" takes a service that exits for a failure, unless another waits for it to.
      create-cache: {condition: service_completed_successfully, required: false}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9187/readyz"]
    restart: unless-stopped

  redis:
    profiles: [redis]
    image: redis:8
    command: [redis-server, --save, ""]
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, ping]
    restart: unless-stopped

  create-cache:
    <<: *replicator
    profiles: [redis]
    command: [cache, create, profiles, --table, players, --if-not-exists, --wait]
    depends_on:
      create-index: {condition: service_completed_successfully}
      redis: {condition: service_healthy}

volumes:
  data:
