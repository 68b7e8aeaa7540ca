"""Fixes for the findings about stubs."""
