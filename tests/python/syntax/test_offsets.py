import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from chroma_lint.python.syntax.offsets import Mismatch, start_offsets
from tests.support.command import REPOSITORY

AWKWARD = """\
from ... import *  # import (def) "lambda
import a.b as c, d; from . import (e,)
@(a).b()  # @
@c[1:, ...]()
async def f[T: int = str, *U](a, /, b: g() = h(), *c: i(), d=lambda: (), **e) -> j():
    (k)().l(
        # (not this one)
        *m(), n=-.5.hex(), **{}.copy(),
    )
    [].pop(); ().count(); ....__str__(); ~o(); not p(); *q, = r()
    async with (s() as t, u()): yield
    [v() async for w in x() if y()]
    return z() if (await a()) else lambda b=c(): d()
class A[T](B(), metaclass=C()): pass
match match():
    case _ as case if case(): type()
    case [1, *_] | {"#": A(), **rest} | (B(x=None)): ().x()
    case _: e()
type type = f()
try: raise
except* (g()) as h: raise i() from j()
finally: del k()[0]
x = f"# {a()!r:>{b()}} r {{ {[c()][0:]:#x} { {}.get() = } {f"{d()}"}" 'and', t"{e()}"
an = d and é() in"é".upper()
"""
PLACED = (cst.Call, cst.Lambda, cst.BaseSmallStatement, cst.Decorator, cst.FunctionDef, cst.MatchCase, cst.Arg)
OWN_FILES = sorted((REPOSITORY / "chroma_lint/python/syntax").glob("*.py"))


@pytest.mark.parametrize("text", [AWKWARD, *(file.read_text() for file in OWN_FILES)], ids=lambda text: "")
def test_agrees_with_libcst(text):
    module = cst.parse_module(text)
    positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    offsets = start_offsets(module, text)
    nodes = [node for node in positions if isinstance(node, PLACED) and not getattr(node, "lpar", None)]
    ours = [
        (text.count("\n", 0, offsets[node]) + 1, offsets[node] - text.rfind("\n", 0, offsets[node]) - 1)
        for node in nodes
    ]
    assert ours == [(positions[node].start.line, positions[node].start.column) for node in nodes]


def test_notices_a_tree_of_another_text():
    with pytest.raises(Mismatch):
        start_offsets(cst.parse_module("a(b)\n"), "a(c, b)\n")
