{{/* What every object of a release has, and its selectors match. */}}
{{- define "ogham.labels" -}}
app.kubernetes.io/name: ogham
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The names by which clients call the cluster, separated by commas. */}}
{{- define "ogham.allowedHosts" -}}
{{- $inNamespace := printf "%s.%s" .Release.Name .Release.Namespace }}
{{- $names := list .Release.Name $inNamespace (print $inNamespace ".svc") (print $inNamespace ".svc.cluster.local") }}
{{- concat $names .Values.allowedHosts | join "," }}
{{- end }}
