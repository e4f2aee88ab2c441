apiVersion: v1
kind: ConfigMap
metadata:
  name: setters
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  name: web-service
  namespace: default
  registry: registry.example.com
  tag: "1.0"
  replicas: "2"
