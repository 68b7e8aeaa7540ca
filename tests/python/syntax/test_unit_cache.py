import json
from unittest.mock import Mock

import pytest

from chroma_lint.engine import ir, ir_codec
from chroma_lint.engine.unit_cache import restore
from chroma_lint.python.syntax.read import read
from tests.support.ir_text import show, walk

SOURCE = b"""\
VALUES = 1, 1.0, True, None, 1e999, "\\ud800", -1, ()
def first():
    return one(lambda: 2)
class Holder:
    def second(self):
        def third():
            return three()
"""


def reader():
    return Mock(side_effect=lambda: read(SOURCE, "m.py"))


def stored(snapshot):
    return json.loads(json.dumps(snapshot()))


def description(unit):
    statements = unit.body.statements()
    return unit.outline, show(statements), [(node.line, getattr(node, "column", 0)) for node in walk(statements)]


def test_a_complete_record_needs_no_source():
    unit, snapshot = restore(None, reader())
    assert description(unit) == description(read(SOURCE, "m.py"))
    source = reader()
    again, snapshot = restore(stored(snapshot), source)
    assert description(again) == description(unit)
    assert source.call_count == 0
    assert snapshot() is None


def test_a_body_that_the_record_lacks_comes_from_the_source():
    unit, snapshot = restore(None, reader())
    unit.body.statements()[1].value.body.statements()
    source = reader()
    again, snapshot = restore(stored(snapshot), source)
    again.body.statements()[1].value.body.statements()
    assert source.call_count == 0
    assert description(again) == description(read(SOURCE, "m.py"))
    assert source.call_count == 1

    source = reader()
    description(restore(stored(snapshot), source)[0])
    assert source.call_count == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: [],
        lambda record: {"outline": [[1]], "bodies": {}},
        lambda record: record | {"bodies": None},
        lambda record: record | {"bodies": dict.fromkeys(record["bodies"], "[-1,[999]]")},
        lambda record: record | {"bodies": dict.fromkeys(record["bodies"], "[-1,")},
        lambda record: record | {"bodies": dict.fromkeys(record["bodies"], "[-1,2]")},
    ],
)
def test_a_damaged_record_is_replaced(damage):
    unit, snapshot = restore(None, reader())
    expected = description(unit)
    again, snapshot = restore(damage(stored(snapshot)), reader())
    assert description(again) == expected
    assert snapshot() is not None


def test_encoding_lowers_no_body():
    lower = Mock()
    body = ir.Body(lower)
    encoded, bodies = ir_codec.encode((ir.Evaluate(1, ir.Function(1, "f", (), body)),))
    assert ir_codec.decode(encoded, bodies.__getitem__)[0].value.body is body
    assert lower.call_count == 0


def test_a_store_by_a_computed_name_survives():
    fresh = read(b"def put(target, name):\n    setattr(target, name, 1)\n", "a.py")
    record = json.loads(json.dumps(restore(None, lambda: fresh)[1]()))

    restored, _ = restore(record, pytest.fail)

    assert restored.outline[0].facts.alters == {""}
    assert restored.outline == fresh.outline
