import subprocess
import sys

import pytest

from chroma_lint.python.syntax.read import read

SOURCE = f'''\
"""prose"""
import a.b, c as d
from e.f import g as h  # prose
@registry.add(option)
def function(x: Annotation = default):
    """prose"""
    from inner import name
    return x.attribute, "short word", "{"prose " * 40}", f"{"prose " * 40}{{field}}"

class Outer(Base):
    """prose"""
    size = 1
    class Inner:
        def method(self):
            return secret
if condition:
    def guarded():
        return hidden
else:
    guarded = None
'''


@pytest.fixture(params=["", "type Newer[T=int] = T\nx = t''\n"], ids=["plain", "newer"])
def outline(request):
    return read((SOURCE + request.param).encode(), "m.py").outline[:9]


def test_definitions_are_in_source_order(outline):
    assert [(each.kind, each.first_line, each.last_line, each.owner) for each in outline] == [
        ("import", 2, 2, None),
        ("import", 3, 3, None),
        ("function", 4, 8, None),
        ("class", 10, 10, None),
        ("statement", 12, 12, "Outer"),
        ("class", 13, 13, "Outer"),
        ("method", 14, 15, "Outer"),
        ("statement", 16, 20, None),
        ("function", 17, 18, None),
    ]


def test_defines(outline):
    assert [each.defines for each in outline[:2]] == [("a", "d"), ("h",)]
    assert outline[2].defines[0] == "function"
    assert "registry" in outline[2].defines
    assert "guarded" in outline[7].defines


def test_mentions(outline):
    assert outline[1].mentions >= {"e", "f", "g"}
    assert outline[2].mentions >= {"option", "Annotation", "default", "inner", "name", "attribute", "word", "field"}
    assert not any("prose" in each.mentions for each in outline)
    assert [each.first_line for each in outline if each.mentions & {"secret", "hidden"}] == [14, 17]


@pytest.mark.parametrize(
    "statement",
    [
        "a = x",
        "a[k] = x",
        "a.b.c += x",
        "a.add(x)",
        "a(x)",
        "del a[x]",
        "setattr(a, 'k', x)",
        "for a in x: pass",
        "with x as (a, _): pass",
        "try: import a\nexcept x: pass",
        "match x:\n case [*a]: pass",
        "[(a := 1), x]",
    ],
)
def test_a_statement_defines_what_it_may_store_into(statement):
    (definition,) = read(statement.encode(), "m.py").outline
    assert "a" in definition.defines
    assert "x" not in definition.defines


@pytest.mark.parametrize(
    ("code", "computes"),
    [
        ("getattr(a, name)", True),
        ("getattr(a, 'x' + name)", True),
        ("getattr(a, f'on_{name}')", True),
        ("reduce(getattr, names, a)", True),
        ("globals()[name]", True),
        ("eval(text)", True),
        ("importlib.import_module(name)", True),
        ("sys.modules[name]", True),
        ("getattr(a.b, 'name', None)", False),
        ("importlib.import_module('a.b')", False),
        ("model.eval()", False),
        ("1  # eval(text)", False),
    ],
)
def test_computes_names(code, computes):
    (definition,) = read(f"def f():\n    return {code}".encode(), "m.py").outline
    facts = definition.facts
    assert (facts.computes_names or facts.computes_imports or facts.runs_text or facts.sees_own_module) is computes


def test_an_outline_does_not_import_libcst():
    program = (
        "import sys; from chroma_lint.python.syntax import read, scan\n"
        "unit = read.read(b'def f():\\n  return 1', 'm.py'); print('libcst' in sys.modules)\n"
        "unit.body.statements(); print('libcst' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
