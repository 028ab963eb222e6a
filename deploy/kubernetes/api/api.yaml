apiVersion: apps/v1
kind: Deployment
metadata:
  name: weave-api
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: weave
      app.kubernetes.io/component: api
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels: *labels
    spec:
      # A Service named weave would otherwise set WEAVE_PORT to tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The pause before SIGTERM, then up to 30 seconds for a request in hand.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: weave
          image: weave-outbox:0.2.0
          args: [api]
          envFrom:
            - configMapRef:
                name: weave
          ports:
            - name: http
              containerPort: 8080
            - name: metrics
              containerPort: 9464
          readinessProbe:
            httpGet:
              path: /health/ready
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 3
          # Asks nothing of the database, so that an outage restarts no pod.
          livenessProbe:
            httpGet:
              path: /health/live
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Requests keep coming until every proxy has heard that this pod is leaving.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
            limits:
              memory: 1Gi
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
        - name: database-tls
          secret:
            secretName: weave-database-tls
            defaultMode: 288 # 0440
            optional: true
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weave-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: weave
      app.kubernetes.io/component: api
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: weave-api
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: weave-api
  minReplicas: 2
  # Each replica holds database connections: see docs/deployment.md before raising this.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 100
