{{- range $name := list "scheduler" "shadow" "autoscaler" "rebalancer" }}
  {{- $part := get $.Values $name }}
  {{- $config := mergeOverwrite ($.Files.Get (printf "%s/config.yaml" $name) | fromYaml) ($part.config | default dict) }}
  {{- $files := list "rbac" "rbac-machines" "deployment" }}
  {{- range $option := list "volcano" "surge" }}
    {{- if get $part $option }}
      {{- $files = append $files (printf "rbac-%s" $option) }}
    {{- end }}
  {{- end }}
  {{- range $file := ternary $files list $part.enabled }}
    {{- range $text := regexSplit "(?m)^---\\s*$" ($.Files.Get (printf "%s/%s.yaml" $name $file)) -1 | compact }}
      {{- $object := fromYaml $text }}
      {{- $context := dict "object" $object "part" $part "config" $config "top" $ }}
      {{- include "berth.place" $context }}
      {{- if and (eq $object.kind "Role") (eq $name "scheduler") }}
        {{- include "berth.lease" $context }}
      {{- end }}
      {{- if eq $object.kind "Deployment" }}
        {{- include "berth.deployment" $context }}
        {{- if $config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $object.metadata.name }}-config
  namespace: {{ $.Release.Namespace | quote }}
data:
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
        {{- end }}
      {{- end }}
---
{{ toYaml $object }}
    {{- end }}
  {{- end }}
{{- end }}
