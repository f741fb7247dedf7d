# berth beside the cluster's own scheduler. It may only read, and places nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - rbac.yaml
  - deployment.yaml
configMapGenerator:
  - name: berth-shadow-config
    files: [config.yaml]
images:
  # Set newName to where you pushed the image built from ../Dockerfile.
  - {name: berth, newTag: 0.1.0}
