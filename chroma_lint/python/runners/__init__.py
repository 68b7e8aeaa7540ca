"""Python: pytest, unittest, child processes, and code that runs without tests."""
