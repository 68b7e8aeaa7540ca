"""Measures the checker beside its peers, and as projects grow. docs/performance.md has the method."""
