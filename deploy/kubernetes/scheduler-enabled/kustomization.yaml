# One Deployment whose replicas both serve the API and send.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
bases:
  - ../api
patchesStrategicMerge:
  - serve.yaml
