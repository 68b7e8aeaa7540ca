import sys
from types import SimpleNamespace

import pytest

from chroma_lint.results import Analysis


@pytest.fixture
def analysis_finds(here, monkeypatch):
    """Hands the reports exactly these findings and sites, whatever the files say."""

    def set_result(*findings, sites=(), **counts):
        result = Analysis(findings, sites, **counts)
        monkeypatch.setattr("chroma_lint.check.may_have_findings", lambda project: True)
        monkeypatch.setitem(sys.modules, "chroma_lint.analysis", SimpleNamespace(analyse=lambda *_, **__: result))

    return set_result
