apiVersion: apps/v1
kind: Deployment
metadata:
  name: weave-api
spec:
  template:
    spec:
      # The pause before SIGTERM, then WEAVE_DISPATCH_SHUTDOWN_GRACE_MS, 45 seconds.
      terminationGracePeriodSeconds: 60
      containers:
        - name: weave
          args: [serve]
          volumeMounts:
            - name: connection-secrets
              mountPath: /run/secrets/weave-connections
              readOnly: true
      volumes:
        - name: connection-secrets
          secret:
            secretName: weave-connections
            defaultMode: 288 # 0440
            optional: true
