{{- $scheme := .Values.tlsSecretName | empty | ternary "HTTP" "HTTPS" }}
{{- range $name, $group := .Values.groups }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "ogham.labels" $ | nindent 4 }}
spec:
  serviceName: {{ $.Release.Name }}-peers
  replicas: {{ $group.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "ogham.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels: {{- include "ogham.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name }}
      annotations:
        checksum/config: {{ sha256sum $.Values.config | quote }}
    spec:
      # A Service named ogham-server, say, would set variables that Ogham takes for settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      {{- with $.Values.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      nodeSelector: {{ $group.nodeSelector | default dict | toJson }}
      tolerations: {{ $group.tolerations | default list | toJson }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "ogham.labels" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $name }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ogham
          image: {{ required "Set image to your build of deploy/Dockerfile." $.Values.image | quote }}
          args: [serve, --config, /etc/ogham/ogham.toml, --roles, {{ quote $name }}]
          envFrom:
            - secretRef:
                name: {{ required "Set secretName to a Secret with the admin's password and the cluster's secret." $.Values.secretName | quote }}
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: OGHAM_SERVER_ADVERTISED_HOST
              value: $(POD_NAME).{{ $.Release.Name }}-peers.{{ $.Release.Namespace }}.svc
            - name: OGHAM_SERVER_ALLOWED_HOSTS
              value: {{ include "ogham.allowedHosts" $ | quote }}
            - name: OGHAM_SERVER_MEMORY
              value: {{ quote $group.memory }}
            {{- if $.Values.tlsSecretName }}
            - { name: OGHAM_TLS_CERT_FILE, value: /etc/ogham-tls/tls.crt }
            - { name: OGHAM_TLS_KEY_FILE, value: /etc/ogham-tls/tls.key }
            - { name: OGHAM_TLS_CA_FILE, value: /etc/ogham-tls/ca.crt }
            {{- end }}
          ports:
            - { name: api, containerPort: 8888 }
          readinessProbe:
            httpGet: { path: /status/health, port: api, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /ogham/v1/live, port: api, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $group.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/ogham }
            - { name: config, mountPath: /etc/ogham, readOnly: true }
            {{- if $.Values.tlsSecretName }}
            - { name: tls, mountPath: /etc/ogham-tls, readOnly: true }
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ $.Release.Name }} }
        {{- with $.Values.tlsSecretName }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $group.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote $group.storage }} }
{{- end }}
