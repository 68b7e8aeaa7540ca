import shutil

import pytest

from chroma_lint.engine.circles import Circle
from tests.oracle.aliases import javascript, python
from tests.oracle.aliases.search import EXACT, grades
from tests.oracle.judge import MISS, UNDECIDED

needs_node = pytest.mark.skipif(shutil.which("node") is None, reason="needs Node 20 or later")


@pytest.mark.parametrize("language", [python, pytest.param(javascript, marks=needs_node)], ids=["python", "javascript"])
def test_no_real_run_contradicts_an_analysis_that_skips(language):
    found = list(grades(language, range(24)).values())
    assert set(found) <= {EXACT, UNDECIDED}
    assert found.count(UNDECIDED) <= 2


def test_an_analysis_that_ignores_gains_is_caught(monkeypatch):
    monkeypatch.setattr(Circle, "gains", lambda circle: [])
    assert MISS in grades(python, range(24)).values()
