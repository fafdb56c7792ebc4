# yaml-language-server: $schema=../../schema/job.schema.json
description: Runs each time that hello has succeeded
triggers:
  - after: { job: hello }
    params:
      greeted: ${{ upstream.params.who }}
params:
  greeted: { default: nobody }
env:
  GREETED: ${{ params.greeted }}
steps:
  - run: echo "$GREETED has been greeted"
