apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cart # kpt-set: ${name}
  namespace: shop # kpt-set: ${namespace}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cart # kpt-set: ${name}
