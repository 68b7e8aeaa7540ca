"""`chroma-lint server`: findings, verdicts and fixes in an editor, over the Language Server Protocol."""
