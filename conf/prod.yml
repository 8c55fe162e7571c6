# The bundle's prod target. Its catalog, landing volume and secret scope are variables in databricks.yml.
rules: ../rules

max_row_loss: 0.5
max_quarantine_share: 0.01

# A finding that is known stops paging until a day. See docs/runbook.md.
# acknowledged:
#   - {check: dark_dealers, subject: 01A02, reason: closed for rebuilding, until: 2027-03-31}

sources:
  bigquery_max_gigabytes: 100
