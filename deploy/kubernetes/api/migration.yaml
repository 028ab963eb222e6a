apiVersion: batch/v1
kind: Job
metadata:
  name: weave-migrate
spec:
  backoffLimit: 4
  # A Job cannot be changed, so it has to be gone before the next release is applied.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels:
        app.kubernetes.io/name: weave-migrate
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: weave
          image: weave-outbox:0.2.0
          args: [migrate]
          env:
            - name: WEAVE_DATABASE_URL_FILE
              value: /run/secrets/weave/database-url
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: secrets
              mountPath: /run/secrets/weave
              readOnly: true
            - name: database-tls
              mountPath: /run/secrets/weave-database-tls
              readOnly: true
      volumes:
        - name: secrets
          secret:
            secretName: weave
            defaultMode: 288 # 0440
            items:
              - key: database-url
                path: database-url
        - name: database-tls
          secret:
            secretName: weave-database-tls
            defaultMode: 288 # 0440
            optional: true
