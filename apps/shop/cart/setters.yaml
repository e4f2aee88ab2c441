apiVersion: v1
kind: ConfigMap
metadata:
  name: setters
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  name: cart
  namespace: shop
  registry: registry.example.com/shop
  tag: "2.10"
  replicas: "3"
