"""Test runners: what runs, and in which order."""
