apiVersion: v1
kind: ConfigMap
metadata:
  name: setters
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  name: catalog
  namespace: shop
  registry: registry.example.com/shop
  tag: "1.4"
  replicas: "2"
