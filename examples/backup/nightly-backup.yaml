# Dumps a PostgreSQL database each night, and reads the dump back to see that it is whole.
#   SHOP_DATABASE_URL=postgres://... ebbtide run nightly-backup.yaml --environment docker --artifacts backups
# On a server, `retention.artifacts` says how long dumps are kept, and `files.maxSize` how large one may be:
#   ebbtide artifacts RUN dump --output .
name: nightly-backup
triggers:
  - cron: "30 2 * * *"
environment: kubernetes
image: postgres:17
timeout: 2h

tasks:
  dump:
    retries: 2
    env:
      DATABASE_URL: { secret: SHOP_DATABASE_URL }
    steps:
      # Renamed once it is whole, since a task that fails keeps its artifacts too.
      - run: |
          pg_dump --dbname="$DATABASE_URL" --format=custom --file=unfinished
          mv unfinished "shop-${EBBTIDE_SCHEDULED_AT%T*}.dump"
    artifacts: ["*.dump"]

  verify:
    needs: [dump]
    steps:
      - run: |
          pg_restore --file=/dev/null ./*.dump
          echo "tables: $(pg_restore --list ./*.dump | grep -c 'TABLE DATA')"
