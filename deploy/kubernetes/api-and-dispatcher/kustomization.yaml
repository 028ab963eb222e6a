# API-only replicas, and dispatchers that scale apart from them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
bases:
  - ../api
resources:
  - dispatcher.yaml
