{{- $name := include "unwedge.name" . }}
{{- $tls := include "unwedge.tls" . }}
{{- $readSecret := include "unwedge.readSecret" . }}
{{- $scheme := $tls | empty | ternary "HTTP" "HTTPS" }}
apiVersion: apps/v1
kind: StatefulSet
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
spec:
  replicas: {{ include "unwedge.replicas" . }}
  serviceName: {{ $name }}-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "unwedge.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "unwedge.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{ toJson . }}
      {{- end }}
      # A Service named unwedge would set variables that begin as the daemon's own do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.initContainers }}
      initContainers: {{ toJson . }}
      {{- end }}
      containers:
        - name: unwedge
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run, --log-format, json]
          # As variables, so that `kubectl exec … -- unwedge status` finds the daemon and its token.
          env:
            - {name: UNWEDGE_CONFIG, value: /etc/unwedge/config/config.yaml}
            - {name: UNWEDGE_STATE, value: /var/lib/unwedge/state}
            - {name: UNWEDGE_CACHE_DIR, value: /var/lib/unwedge/cache}
            - {name: UNWEDGE_SHARD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            {{- if $tls }}
            - {name: UNWEDGE_CA_FILE, value: /etc/unwedge/api-tls/ca.crt}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: api, containerPort: {{ .Values.api.port }}}
            {{- if .Values.admission.enabled }}
            - {name: admission, containerPort: {{ .Values.admission.port }}}
            {{- end }}
          startupProbe: {httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}, periodSeconds: 5, timeoutSeconds: 5}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/unwedge}
            - {name: config, mountPath: /etc/unwedge/config, readOnly: true}
            - {name: token, mountPath: /etc/unwedge/token, readOnly: true}
            {{- if $readSecret }}
            - {name: read-token, mountPath: /etc/unwedge/read-token, readOnly: true}
            {{- end }}
            {{- if .Values.admission.enabled }}
            - {name: tls, mountPath: /etc/unwedge/tls, readOnly: true}
            {{- end }}
            {{- if $tls }}
            - {name: api-tls, mountPath: /etc/unwedge/api-tls, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - {name: token, secret: {secretName: {{ .Values.api.existingSecret | default (printf "%s-token" $name) }}}}
        {{- if $readSecret }}
        - {name: read-token, secret: {secretName: {{ $readSecret }}}}
        {{- end }}
        {{- if not .Values.storage.enabled }}
        - {name: store, emptyDir: {sizeLimit: {{ .Values.storage.size | quote }}}}
        {{- end }}
        {{- if .Values.admission.enabled }}
        - {name: tls, secret: {secretName: {{ $name }}-tls}}
        {{- end }}
        {{- if $tls }}
        - {name: api-tls, secret: {secretName: {{ include "unwedge.tlsSecret" . }}}}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if .Values.storage.enabled }}
  volumeClaimTemplates:
    - metadata: {name: store}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources: {requests: {storage: {{ .Values.storage.size | quote }}}}
  {{- end }}
