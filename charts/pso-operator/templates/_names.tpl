{{- define "pso.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "pso.selector" -}}
app.kubernetes.io/name: pso-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pso.labels" -}}
{{ include "pso.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "pso.metadata" -}}
name: {{ include "pso.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pso.labels" . | nindent 2 }}
{{- end }}

{{- define "pso.tag" -}}
{{- /* Helm reads a number in a values file as a float, and would print 20270101 as 2.0270101e+07. */ -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- ternary $tag (int64 $tag) (kindIs "string" $tag) -}}
{{- end }}

{{- define "pso.registry" -}}
{{- .Values.image.registry | trimSuffix "/" -}}
{{- end }}

{{- define "pso.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "pso.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
