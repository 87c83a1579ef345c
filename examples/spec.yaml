# yaml-language-server: $schema=../docs/spec.schema.json
# A spec: penstock migrate spec.yaml --config worker.yaml
source: shop
target: new
follow: true
exclude_table:
  - tmp_*
type_override:
  incident.severity: smallint
zero_date: "null"
chunk_rows: 50000
