# berth as a second scheduler. It places only the pods that have `schedulerName: berth`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - rbac.yaml
  - deployment.yaml
configMapGenerator:
  - name: berth-config # not "berth", or kustomize would also rename the lease in rbac.yaml
    files: [config.yaml]
images:
  # Set newName to where you pushed the image built from ../Dockerfile.
  - {name: berth, newTag: 0.1.0}
