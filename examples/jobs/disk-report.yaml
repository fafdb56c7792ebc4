# yaml-language-server: $schema=../../schema/job.schema.json
description: Reports how full the disk is
triggers:
  - every: 5m
  - cron: "30 2 * * *"
    timezone: Europe/Kyiv
overlap: skip
timeout: 1m
steps:
  - run: echo "Report for $EBBTIDE_SCHEDULED_AT" && df -h .
