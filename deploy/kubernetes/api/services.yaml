apiVersion: v1
kind: Service
metadata:
  name: weave
spec:
  selector:
    app.kubernetes.io/name: weave
    app.kubernetes.io/component: api
  ports:
    - name: http
      port: 80
      targetPort: http
---
# Names every API and dispatcher pod for Prometheus, the unready ones too: they report why.
apiVersion: v1
kind: Service
metadata:
  name: weave-metrics
  labels:
    app.kubernetes.io/name: weave
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: weave
  ports:
    - name: metrics
      port: 9464
      targetPort: metrics
