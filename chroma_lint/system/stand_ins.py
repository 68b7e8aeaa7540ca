"""Strings that stand for something which a test makes up, and that no real path or address can equal."""

MOCK_TEXT = "/%mock/<MagicMock>"
"""What a mock turns into where a string is wanted."""
CONTAINER_HOST = "%container"
"""The host of a server that the run itself starts and throws away."""
CONTAINER_PORT = "65536"
"""Its port: no real one, but still a number."""
