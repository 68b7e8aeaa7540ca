import ast

import pytest

from chroma_lint.engine import ir
from chroma_lint.python.syntax.read import read
from tests.support.ir_text import show, walk


def lowered(source):
    return read(source.encode(), "m.py").body.statements()


LOWERINGS = {
    "import a.b.c": "Import(a.b.c); a = Import(a)",
    "import a.b as x, c": "x = Import(a.b); c = Import(c)",
    "from ..a import b as c, d": "c = Import(..a, b); d = Import(..a, d)",
    "from ... import *": "ImportAll(...)",
    "from __future__ import annotations\n'doc'\npass\n...": "",
    "a = b = f()": "%1 = f(); a = %1; b = %1",
    "a, *b, [c, d.e] = x": "Unpack([a, b, Unpack([c, d.e])], 1) = x",
    "*a, b = x": "Unpack([a, b], 0) = x",
    "x: int = 1\ny: int": "x = 1",
    "a.b += 1": "a.b = (+= a.b 1)",
    "f().b[g()] //= 2": "%1 = f().b; %2 = g(); Index(%1, %2) = (//= Index(%1, %2) 2)",
    "del a, (b.c, d[0])": "Delete(a); Delete(b.c); Delete(Index(d, 0))",
    "f(a, *b, c=1, **d)": "f(a, *b, c=1, **d)",
    "x = a[1:], a[i, j], a[i,]": "x = Sequence(tuple, [Index(a, (slice 1 None None)), "
    "Index(a, Sequence(tuple, [i, j])), Index(a, Sequence(tuple, [i]))])",
    "x = -1 + -y ** ~z @ +2j": "x = (+ -1 (@ (neg (** y (~ z))) (pos (number))))",
    "x = a < f() <= c": "x = Logical(and, (< a Bind(%1, f())), (<= %1 c))",
    "x = a not in b or a is not None": "x = Logical(or, Not((in a b)), Not((is a None)))",
    "x = a != b == c": "x = Logical(and, (!= a b), (== b c))",
    "x = a if (b := c) else ...": "x = Conditional(Bind(b, c), a, (ellipsis))",
    "x = {a: 1, **b}": "x = Mapping([Entry(a, 1), Entry(None, b)])",
    "x = 'a' f'{b}c' 'd'": "x = Template(['a', b, 'cd'])",
    "x = f'{a!r:>{w}}{{}}{b = }'": "x = Template([(format a 'r' Template(['>', w])), '{}b = ', (format b 'r' '')])",
    "x = b'a' b'\\xff'": "x = (bytes 'aÿ')",
    "x = [x for x in x if x]": "x = Block([%1 = Sequence(list), ForEach(%2, x, [If(%2, [(append %1 %2)])])], %1)",
    "x = {k: v for k in a for v in k}": "x = Block([%1 = Mapping(), "
    "ForEach(%2, a, [ForEach(%3, %2, [Index(%1, %2) = %3])])], %1)",
    "list(lambda j: i + j for i, j in a)": "list(Block([%1 = Sequence(list), ForEach(Unpack([%2, %3]), a, "
    "[(append %1 Function(<lambda>, [Parameter(j, either)], [Return((+ %2 j))]))])], %1))",
    "@a\n@b(1)\ndef f(p, /, q: T = 1, *r, s, **t) -> u(): pass": "f = Decorate(a, Decorate(b(1), Function(f, "
    "[Parameter(p, positional), Parameter(q, either, 1, T), Parameter(r, *), Parameter(s, keyword), "
    "Parameter(t, **)], [], False, False, , , u()))); If((annotations_run), [u()])",
    "class A(B, metaclass=M):\n  'doc'\n  x: int = 1\n  y: str": "A = Class(A, [B, metaclass=M], "
    "[Field(x, int), x = 1, Field(y, str)])",
    "def f():\n  global a\n  import a\n  def g():\n    nonlocal b\n    b = b": "f = Function(f, [], "
    "[global:a = Import(a), g = Function(g, [], [enclosing:b = enclosing:b])])",
    "def f():\n  yield from a": "f = Function(f, [], "
    "[Block([ForEach(%1, Bind(%2, a), [Yield(%1)])], (returned %2))], True)",
    "async def f():\n  async with a as b, c:\n    await d": "f = Function(f, [], "
    "[With(a, b, [With(c, None, [(await d)], True)], True)], False, True)",
    "if a: b()\nelif c: d()\nelse: e()": "If(a, [b()], [If(c, [d()], [e()])])",
    "while a:\n  break\nelse:\n  b()": "While(a, [Break()], [], [b()])",
    "for a in b:\n  continue\nelse:\n  assert c, d": "ForEach(a, b, [Continue()], [Assert(c, d)])",
    "try: a()\nexcept E as e: raise X from e\nexcept: raise\nelse: b()\nfinally: c()": "Try([a()], "
    "[Handler(E, e, [Raise((from X e))]), Handler(None, None, [Raise()])], [b()], [c()])",
    "try: a()\nexcept* E: b()": "Try([a()], [Handler(E, None, [b()]), "
    "Handler(None, None, [Unmodelled(a group of exceptions may run several handlers)])])",
    "type A[T] = list[T]\ndef f[T=int](): pass": "f = Function(f, [], [])",
    "match a:\n  case 1 | None: b()\n  case c if d: e()": "%1 = a; If(Logical(or, (== %1 1), (is %1 None)), [b()], "
    "[If(Logical(and, Block([c = %1], True), d), [e()])])",
    "match a:\n  case [*_, 2]: b()": "%1 = a; "
    "If(Logical(and, Logical(and, (match_sequence %1 1 True), True), (== Index(%1, -1) 2)), [b()])",
    "match a:\n  case {'k': 1}: b()": "%1 = a; "
    "If(Logical(and, Logical(and, (match_mapping %1), (in 'k' %1)), (== Index(%1, 'k') 1)), [b()])",
    "match a:\n  case C(1, k=2): b()": "%1 = a; If(Logical(and, Logical(and, Logical(and, (isinstance %1 C), "
    "(== (match_argument %1 C 0) 1)), (hasattr %1 'k')), (== %1.k 2)), [b()])",
    "ﬁle = 1": "file = 1",
}


@pytest.mark.parametrize("source", LOWERINGS)
def test_lowering(source):
    assert show(lowered(source)) == LOWERINGS[source]


@pytest.mark.parametrize(
    "literal",
    [
        r"'\n\t\\\'\x41\101\u00e9\U0001F600\N{BULLET}'",
        r"r'\n\\'",
        "'a\\\nb'",
        "'''a\n  b'''",
        "'é\\\\é'",
        "U'a' \"b\"",
        "0x_ff",
        "0o17",
        "1_000",
        "00",
        "1e3",
        "-.5",
    ],
)
def test_a_literal_has_the_value_that_python_gives_it(literal):
    (assignment,) = lowered(f"x = {literal}")
    assert repr(assignment.value.value) == repr(ast.literal_eval(literal))


@pytest.mark.parametrize(
    ("body", "yields"),
    [
        ("x = yield", True),
        ("return 'yield'", False),
        ("def g(): yield", False),
        ("def g(a=(yield)): pass", True),
        ("g = lambda: (yield)", False),
    ],
)
def test_only_its_own_yield_makes_a_generator(body, yields):
    (top,) = lowered(f"def f():\n  {body}")
    (nested,) = lowered(f"def outer():\n def f():\n  {body}")[0].value.body.statements()
    assert top.value.is_generator is nested.value.is_generator is yields


PLACES = '''\
"""Module é."""
# comment

é = "é"; one(two())
@three(1)
# between
@(
    four()
)
async def f(a=five(),
            b=(six)()):  # comment \\
    """Docstring.

    More."""

    # comment
    if (seven()):
\t\t\t\t\treturn f"""a
{eight()}"""
    return (
        nine()
        .ten(lambda: eleven())
    )


class A(twelve()):
    """Docstring."""; thirteen()

    def m(self): return fourteen()
    def n(self): \\
        return fifteen()
    def o(self):
        "doc"; sixteen()
    def p(self):
        @seventeen()
        class B: pass
    def q(self):
        "only a docstring"
try:
    def g():
        return [eighteen() for _ in nineteen()] ;
except twenty():
    pass
'''.replace("\t\t\t\t\t", "        ")


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "type Newer = int\n",
        "(a): int = last()\n",
        "def h():\n    (a): int = last()\n",
        "def h():\n    \\\n    x = last()\n",
        "try: pass\nexcept A : last()\n",
        "x = (" + "'a' " * 3100 + ", last())\n",
    ],
    ids=["plain", "newer", "target", "target-in-body", "backslash", "reprinted", "many-strings"],
)
def test_places_agree_with_pythons_parser(ending):
    source = PLACES + ending
    lines = source.split("\n")
    theirs = list(ast.walk(ast.parse(source.replace("type Newer", "Newer"))))
    ours = list(walk(lowered(source)))
    assert sorted((node.line, node.column) for node in ours if isinstance(node, ir.Call)) == sorted(
        (node.lineno, len(lines[node.lineno - 1].encode()[: node.col_offset].decode()) + 1)
        for node in theirs
        if isinstance(node, ast.Call)
    )
    for our_kind, their_kind in [
        (ir.Function, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)),
        (ir.Class, ast.ClassDef),
        (ir.Handler, ast.ExceptHandler),
    ]:
        assert sorted(node.line for node in ours if isinstance(node, our_kind)) == sorted(
            node.lineno for node in theirs if isinstance(node, their_kind)
        )
