"""Cures for a client on a real directory: the tests get a temp directory, which needs no database to be created."""
