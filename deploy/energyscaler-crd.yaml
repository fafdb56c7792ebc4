# Optional: the same spec can stand under `services` in Ebbtide's configuration. See docs/scaler.md.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: energyscalers.energy.ebbtide
spec:
  group: energy.ebbtide
  scope: Namespaced
  names: { kind: EnergyScaler, plural: energyscalers, singular: energyscaler }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Mode, type: string, jsonPath: .spec.mode }
        - { name: Current, type: integer, jsonPath: .status.currentReplicas }
        - { name: Recommended, type: integer, jsonPath: .status.recommendedReplicas }
        - { name: Why, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
        - { name: Acting, type: string, jsonPath: '.status.conditions[?(@.type=="Acting")].reason' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          type: object
          description: Scales a workload of its own namespace ahead of its load.
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                mode:
                  description: With observe it only recommends.
                  type: string
                  enum: [observe, act]
                  default: observe
                target:
                  type: object
                  properties:
                    kind:
                      description: "Default: Deployment."
                      type: string
                      enum: [Deployment, StatefulSet]
                    name:
                      description: "Default: the name of this resource."
                      type: string
                      maxLength: 253
                load:
                  description: A PromQL query that gives one series, such as requests a second.
                  type: string
                  maxLength: 4000
                forecast:
                  description: The name of a URL under scaler.forecasts in Ebbtide's configuration.
                  type: string
                  maxLength: 63
                rules:
                  description: The largest number of replicas among the rules that apply counts.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [replicas]
                    properties:
                      aboveWatts: { type: number, minimum: 0 }
                      aboveLoad: { type: number, minimum: 0 }
                      replicas: { type: integer, minimum: 1, maximum: 100000 }
                loadPerReplica:
                  description: The load that one replica should serve.
                  type: number
                  minimum: 0
                  exclusiveMinimum: true
                wattsPerReplica:
                  description: Turns the watts of `forecast` into replicas.
                  type: number
                  minimum: 0
                  exclusiveMinimum: true
                cpuTarget:
                  description: "The share of its CPU request that a Pod should use. Default: the HPA's, else 0.7."
                  type: number
                  minimum: 0
                  exclusiveMinimum: true
                  maximum: 1
                minReplicas:
                  description: "Default: 1. An HPA's own minimum always holds."
                  type: integer
                  minimum: 1
                  maximum: 100000
                maxReplicas:
                  description: Needed to act without an HPA.
                  type: integer
                  minimum: 1
                  maximum: 100000
                maxStep:
                  description: The largest change at once, except in a surge.
                  type: integer
                  minimum: 1
                  maximum: 100000
                cooldown:
                  description: "How long fewer replicas must have been enough before it lowers. Default: 5m."
                  type: string
                startTime:
                  description: "How long a Pod takes to be ready. Default: 30s."
                  type: string
                staleAfter:
                  description: "Watts older than this are unknown. Default: 5m."
                  type: string
            status:
              type: object
              properties:
                observedGeneration: { type: integer, format: int64 }
                currentReplicas: { type: integer }
                recommendedReplicas: { type: integer }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string }
                      reason: { type: string }
                      message: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
