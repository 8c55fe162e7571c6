"""Delta, the ledger, publishes, migrations and maintenance."""
