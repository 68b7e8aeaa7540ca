import pytest


@pytest.fixture(autouse=True)
def internal_errors_are_fatal(monkeypatch):
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
