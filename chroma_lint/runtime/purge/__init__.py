"""`chroma-lint purge`: drops what tests left behind in a store."""
