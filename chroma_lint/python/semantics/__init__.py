"""Python: lowering through libcst, and its semantics."""
