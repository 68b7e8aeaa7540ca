"""Python: its syntax, index, semantics, libraries and test runners."""
