# yaml-language-server: $schema=../schema/job.schema.json
# Runs as it is on this machine, and with `--environment kubernetes` in a Pod.
name: hello
environment: local
image: busybox:1.37
params:
  who: { default: world }
env:
  WHO: ${{ params.who }}
steps:
  - name: write
    run: echo "Hello, $WHO" > greeting
  - name: read
    run: cat greeting
