# API-only replicas and the migration. Nothing is sent without one of the two overlays beside this folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - migration.yaml
  - api.yaml
  - services.yaml
# Its name carries a hash, so a changed setting rolls the pods.
configMapGenerator:
  - name: weave
    literals:
      - WEAVE_DATABASE_URL_FILE=/run/secrets/weave/database-url
      - WEAVE_MASTER_KEY_FILE=/run/secrets/weave/master-key
      - WEAVE_SECRET_ROOT=/run/secrets/weave-connections
