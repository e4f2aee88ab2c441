apiVersion: v1
kind: Service
metadata:
  name: catalog # kpt-set: ${name}
  namespace: shop # kpt-set: ${namespace}
spec:
  selector:
    app.kubernetes.io/name: catalog # kpt-set: ${name}
  ports:
    - name: http
      port: 80
      targetPort: http
