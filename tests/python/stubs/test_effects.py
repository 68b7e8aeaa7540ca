"""Any value may be `sys`, but only what is used as a dict may be its table of modules."""

import ast

import pytest

from chroma_lint.python.stubs.cutting import parts_of
from chroma_lint.python.stubs.parts import Effect


def writes(statement):
    (part,) = parts_of(ast.parse(f"def helper(given):\n    {statement}\n"), "tests/helpers.py")
    return bool(part.effects & Effect.WRITES)


@pytest.mark.parametrize("use", ["modules['a'] = 1", "modules.update(a=1)", "meta_path.insert(0, 1)"])
def test_a_parameter_may_be_sys(use):
    assert writes(f"given.{use}")


@pytest.mark.parametrize(
    "statement",
    ["given.modules()", "given.modules.append(1)", "given.modules.load()", "setattr(given.modules, 'a', 1)"],
)
def test_a_namesake_installs_no_stub(statement):
    assert not writes(statement)
