# yaml-language-server: $schema=../schema/job.schema.json
name: pod
environment: kubernetes
image: busybox:1.37
resources: { cpu: 100m, memory: 64Mi }
timeout: 1m
steps:
  - run: echo "Hello from the Pod $(hostname)"
