# berth as the rebalancer. Stop the descheduler first. With --surge, add rbac-surge.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - rbac.yaml
  - deployment.yaml
images:
  # Set newName to where you pushed the image built from ../Dockerfile.
  - {name: berth, newTag: 0.1.0}
