"""Chroma's constructors and clients, for every language."""
