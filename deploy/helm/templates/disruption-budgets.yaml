{{- range $name, $_ := .Values.groups }}
---
# With two copies of each segment, one server may be away and no more.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "ogham.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "ogham.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
{{- end }}
