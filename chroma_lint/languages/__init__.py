"""What source code means: one package per language."""
