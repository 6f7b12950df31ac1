apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ogham.labels" . | nindent 4 }}
data:
  ogham.toml: {{ required "Set config to the text of ogham.toml." .Values.config | quote }}
