"""A call that is followed does nothing that skipping it wouldn't have accounted for."""

from pathlib import Path

import pytest

from benchmarks.audit import Audit
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.engine.inspection import Inspection
from chroma_lint.python.semantics.dispatch import PythonSemantics
from tests.support.command import write
from tests.support.tables import read_cases

TABLES = [Path(__file__).parents[1] / name / "semantics" / "unnamed_writes.cases" for name in ("python", "javascript")]
CASES = {f"{path.parts[-3]}: {case.title}": case for path in TABLES for case in read_cases(path)}


def audited(case, root):
    write(root, {path: text.encode() for path, text in case.files.items()})
    audit = Audit()
    on_deep_stack(lambda: audit.run(root, seconds=600))
    return audit


# What runs while a call waits isn't that call's doing.
@pytest.mark.parametrize("title", [title for title in CASES if "timer" not in title])
def test_following_and_skipping_agree(title, here):
    assert list(audited(CASES[title], here).faults) == []


def test_a_write_that_is_not_forgotten_is_noticed(here, monkeypatch):
    monkeypatch.setattr(Inspection, "added_to_classes", lambda self: ())
    audit = audited(CASES["python: a class method keeps its first argument"], here)
    assert "app.py:6 go() writes _path of <class Config>" in audit.faults


def test_a_function_that_is_not_met_is_noticed(here, monkeypatch):
    monkeypatch.setattr(PythonSemantics, "runs_for_a_new_object", lambda self, member: False)
    audit = audited(CASES["python: a pydantic model's factory resets"], here)
    assert "app.py:10 make() enters app.py:5 fresh()" in audit.faults
