"""A static analyzer that keeps test runs out of production's Chroma vector database."""

__version__ = "0.1.0"
