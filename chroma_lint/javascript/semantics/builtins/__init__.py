"""The objects that the language itself supplies."""
