"""Reads JavaScript and TypeScript, and lowers them to the shared tree."""
