providers:
  metal:
    type: command
    list: [./machines.sh, list]
    start: [./machines.sh, start]
    stop: [./machines.sh, stop]

nodeGroups:
  - name: rack
    provider: metal
    min: 1
    max: 3
    watts: 180
    template:
      allocatable: { cpu: 16, memory: 62Gi, pods: 110 }
      labels: { pool: rack }
