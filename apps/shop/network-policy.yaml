apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: same-namespace-only
  namespace: shop # kpt-set: ${namespace}
spec:
  podSelector: {}
  ingress:
    - from:
        - podSelector: {}
