{{/* Each helper changes `.object` in place. `.part` holds the part's values, `.config` its configuration, `.top` the chart. */}}

{{/* Pods run in the release's namespace. Leases stay in kube-system, where berth's other commands look for them. */}}
{{- define "berth.place" }}
  {{- if has .object.kind (list "Role" "RoleBinding") }}
    {{- $_ := set .object.metadata "namespace" "kube-system" }}
  {{- else if not (hasPrefix "Cluster" .object.kind) }}
    {{- $_ := set .object.metadata "namespace" .top.Release.Namespace }}
  {{- end }}
  {{- range .object.subjects }}
    {{- $_ := set . "namespace" $.top.Release.Namespace }}
  {{- end }}
{{- end }}

{{- define "berth.lease" }}
  {{- range .object.rules }}
    {{- if and (has "leases" .resources) .resourceNames }}
      {{- $_ := set . "resourceNames" (list $.config.leaderElection.resourceName) }}
    {{- end }}
  {{- end }}
  {{- if ne .config.leaderElection.resourceNamespace "kube-system" }}
    {{- fail "the chart grants leases only in kube-system, so leave leaderElection.resourceNamespace as it is" }}
  {{- end }}
{{- end }}

{{- define "berth.deployment" }}
  {{- $pod := .object.spec.template }}
  {{- $container := first $pod.spec.containers }}
  {{- $image := .top.Values.image }}
  {{- $repository := required "set image.repository to where you pushed berth's image" $image.repository }}
  {{- $_ := set $container "image" (printf "%s:%s" $repository ($image.tag | default .top.Chart.AppVersion)) }}
  {{- $_ := set $container "args" (concat $container.args (.part.extraArgs | default list)) }}
  {{- if .part.surge }}
    {{- $_ := set $container "args" (append $container.args "--surge") }}
  {{- end }}
  {{- with .part.extraVolumes }}
    {{- $_ := set $pod.spec "volumes" (concat ($pod.spec.volumes | default list) .) }}
  {{- end }}
  {{- with .part.extraVolumeMounts }}
    {{- $_ := set $container "volumeMounts" (concat ($container.volumeMounts | default list) .) }}
  {{- end }}
  {{- range $image.pullSecrets }}
    {{- $_ := set $pod.spec "imagePullSecrets" (append ($pod.spec.imagePullSecrets | default list) (dict "name" .)) }}
  {{- end }}
  {{- range $key, $value := pick .part "replicas" }}
    {{- $_ := set $.object.spec $key $value }}
  {{- end }}
  {{- range $key, $value := pick .part "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
    {{- $_ := set $pod.spec $key $value }}
  {{- end }}
  {{- range $key, $value := pick .part "resources" "env" }}
    {{- $_ := set $container $key $value }}
  {{- end }}
  {{- $annotations := deepCopy (.part.podAnnotations | default dict) }}
  {{- with .config }}{{/* berth reads it once, so a change must restart the pods */}}
    {{- $_ := set $annotations "checksum/config" (toYaml . | sha256sum) }}
  {{- end }}
  {{- $_ := set $pod.metadata "annotations" $annotations }}
{{- end }}
