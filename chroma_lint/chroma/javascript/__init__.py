"""Chroma as JavaScript code sees it."""
