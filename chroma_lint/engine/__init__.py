"""The abstract interpreter. It names no language, library or test runner."""
