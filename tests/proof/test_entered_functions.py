"""The comparison of the functions that real tests enter with those that the analysis follows them to."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import entered, record_entered
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.python.semantics import hooks
from tests.support.command import write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the recorder forks")

PROJECT = {
    "app.py": b"""
class Key:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        return self is other

def count():
    return len({Key(): 1, Key(): 2})

def idle():
    pass
""",
    "test_app.py": b"import app\n\ndef test_count():\n    app.count()\n",
}


@pytest.fixture
def labels(here):
    write(here, PROJECT)
    done = subprocess.run([sys.executable, record_entered.__file__, here], capture_output=True, check=True)
    return {test: [entered.Entered(*each) for each in found] for test, found in json.loads(done.stdout).items()}


def missed_names(labels):
    def compare():
        comparison = entered.Comparison(Path.cwd(), labels, seconds=600)
        comparison.run("")
        return sorted(each.name for each in comparison.missed)

    return on_deep_stack(compare)


def test_all_that_the_run_entered_is_followed(labels):
    assert {each.name for each in labels["test_app.py::test_count"]} == {"test_count", "count", "__hash__", "__eq__"}
    assert missed_names(labels) == []


def test_a_way_that_the_analysis_lacks_is_noticed(labels, monkeypatch):
    monkeypatch.setattr(hooks, "note_key", lambda py, key: None)
    assert missed_names(labels) == ["__eq__"]
