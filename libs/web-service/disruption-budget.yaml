apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web-service # kpt-set: ${name}
  namespace: default # kpt-set: ${namespace}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: web-service # kpt-set: ${name}
