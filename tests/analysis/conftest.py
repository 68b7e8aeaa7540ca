import pytest

from chroma_lint.runners import driver


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Runs a small project as it is, and with the short cuts that a large one gets."""
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    if request.param == "large":
        monkeypatch.setattr(driver, "SPARE_FUEL", 0)
