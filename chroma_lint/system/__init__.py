"""The imagined machine that code runs on: its paths, its processes and its disk."""
