"""What is on disk: settings, files and caches."""
