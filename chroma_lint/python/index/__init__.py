"""The index of Python files."""
