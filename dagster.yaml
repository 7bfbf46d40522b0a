# For `dagster dev` when DAGSTER_HOME is not set. A home's own instance has the same.
telemetry:
  enabled: false
nux:
  enabled: false
