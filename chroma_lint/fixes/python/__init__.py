"""The edits for a Python client or suite."""
