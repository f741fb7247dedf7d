# berth as the autoscaler, for a cluster that holds its own machines. Stop cluster-autoscaler first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - rbac.yaml
  - rbac-machines.yaml
  - deployment.yaml
images:
  # Set newName to where you pushed the image built from ../Dockerfile.
  - {name: berth, newTag: 0.1.0}
