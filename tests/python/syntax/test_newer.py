"""A file in newer syntax has the facts and the lines of one that the running Python can read."""

import pytest

from chroma_lint.python.syntax.newer import in_older_syntax
from chroma_lint.python.syntax.read import read

NEWER = {
    "the same quotes in a field": 'def f():\n    return f"{table["key"]:{width}} of {connect()}"\n',
    "a backslash in a field": "def f():\n    return f'''a\n{'\\n'.join(connect(table, width))}\n''' 'b'\n",
    "a field over several lines": 'def f():\n    return f"{connect(  # why\n        table, width\n)}".upper()\n',
    "a string in a field": 'def f():\n    return f"{f"{connect(table, "x")!r}"}{width=}"\n',
    "a template": 'def f():\n    return t"{connect(table)} {width}"\n',
    "type parameters": "def f[\n    T: int,\n    *Ts,\n](*rest: *Ts):\n    return connect(table[*width])\n",
    "a class inside": "def f():\n    class Box[T](table): ...\n    type Pair[\nT] = width; connect()\n",
    "errors without brackets": "def f():\n    try:\n        connect()\n    except table, width:\n        pass\n",
    "a group of errors": "def f():\n    try:\n        connect()\n    except* (table, width) as error:\n        pass\n",
}


@pytest.mark.parametrize("function", NEWER.values(), ids=NEWER)
def test_a_function_keeps_its_lines_and_names(function):
    text = f"type Newer[T = int] = t''\n{function}def g():\n    pass\n"
    _, first, second = read(text.encode(), "app.py").outline
    assert (first.first_line, first.last_line) == (2, function.count("\n") + 1)
    assert second.first_line == first.last_line + 1
    assert {"connect", "table", "width"} <= first.facts.variables
    assert "connect" in first.facts.calls
    assert not first.facts.computes_imports
    assert second.facts.variables == set()


def test_a_dotted_name_in_a_newer_string_still_counts():
    (function,) = read(b'def f():\n    load(t"app.plugins.{names["a"]}")\n', "app.py").outline
    assert "app.plugins." in function.facts.strings


def test_older_syntax_stays_as_it_is():
    text = "class A(B):\n    x = f'{a!r:>{b}}' 'c'\n    def f(self, *rest):\n        return rest[0]\n"
    assert in_older_syntax(text) == text
