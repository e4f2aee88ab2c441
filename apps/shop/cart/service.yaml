apiVersion: v1
kind: Service
metadata:
  name: cart # kpt-set: ${name}
  namespace: shop # kpt-set: ${namespace}
spec:
  selector:
    app.kubernetes.io/name: cart # kpt-set: ${name}
  ports:
    - name: http
      port: 80
      targetPort: http
