"""Chroma as Python code sees it."""
