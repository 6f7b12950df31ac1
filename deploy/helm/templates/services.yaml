# For clients.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "ogham.labels" . | nindent 4 }}
spec:
  type: {{ .Values.serviceType }}
  selector: {{- include "ogham.labels" . | nindent 4 }}
    app.kubernetes.io/component: query
  ports:
    - { name: api, port: 8888 }
---
# Gives each pod a lasting name, which others need before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-peers
  labels: {{- include "ogham.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "ogham.labels" . | nindent 4 }}
  ports:
    - { name: api, port: 8888 }
