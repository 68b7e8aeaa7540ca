"""From a project's entry points to a ledger for each site."""
