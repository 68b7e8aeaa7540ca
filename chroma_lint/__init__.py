"""A static analyzer that keeps test runs out of production's Chroma vector database."""

__version__ = "0.2.0"
