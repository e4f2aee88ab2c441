apiVersion: v1
kind: Service
metadata:
  name: web-service # kpt-set: ${name}
  namespace: default # kpt-set: ${namespace}
spec:
  selector:
    app.kubernetes.io/name: web-service # kpt-set: ${name}
  ports:
    - name: http
      port: 80
      targetPort: http
