"""Any kind of value may be replaced in any kind of place, by a call that is skipped."""

from itertools import product

import pytest

from tests.proof.test_shared_state import ARRANGEMENTS, files_of, verdict
from tests.support.skipping import skip_eagerly

# What makes `OLD` and `NEW`, and how a directory is read from `value`.
VALUES = {
    "text": ("OLD, NEW = SAFE, 'data'", "value"),
    "nothing": ("OLD, NEW = None, True", "'data' if value else SAFE"),
    "path": ("from pathlib import Path\nOLD, NEW = Path(SAFE), Path('data')", "str(value)"),
    "tuple": ("OLD, NEW = (SAFE,), ('data',)", "value[0]"),
    "frozen set": ("OLD, NEW = frozenset([SAFE]), frozenset(['data'])", "next(iter(value))"),
    "member": (
        "import enum\nclass E(enum.Enum):\n    A = 1\n    B = 2\nOLD, NEW = E",
        "SAFE if value is E.A else 'data'",
    ),
    "text member": (
        "import enum\nclass E(str, enum.Enum):\n    A = 'a'\n    B = 'b'\nOLD, NEW = E",
        "SAFE if value == 'a' else 'data'",
    ),
    "frozen record": (
        "import dataclasses as d\n@d.dataclass(frozen=True)\nclass R:\n    path: str\nOLD, NEW = R(SAFE), R('data')",
        "value.path",
    ),
    "named tuple": (
        "import collections\nR = collections.namedtuple('R', 'path')\nOLD, NEW = R(SAFE), R('data')",
        "value.path",
    ),
    "function": ("def OLD(*own):\n    return SAFE\ndef NEW(*own):\n    return 'data'", "value()"),
    "class": ("class OLD:\n    path = SAFE\nclass NEW:\n    path = 'data'", "value.path"),
    "bound method": ("OLD, NEW = [SAFE].copy, ['data'].copy", "value()[0]"),
    "built-in": ("OLD, NEW = min, max", "value([SAFE, 'data'], key=lambda path: path == 'data')"),
    "module": ("import json, os\nOLD, NEW = json, os", "SAFE if value is json else 'data'"),
    "library's function": ("import os\nOLD, NEW = os.getpid, os.getcwd", "SAFE if value is os.getpid else 'data'"),
    "date": (
        "from datetime import date\nOLD, NEW = date(1, 1, 1), date(2, 1, 1)",
        "SAFE if value.year == 1 else 'data'",
    ),
}
_OBJECT = "class Box:\n    def __init__(self):\n        self.held = OLD\n"
# What holds `OLD`, how that is read, and how it is replaced.
PLACES = {
    "global": ("held = OLD", "held", "global held; held = NEW"),
    "own attribute": (f"{_OBJECT}    def put(self):\n        self.held = NEW\nbox = Box()", "box.held", "box.put()"),
    "attribute": (f"{_OBJECT}box = Box()", "box.held", "box.held = NEW"),
    "computed attribute": (f"{_OBJECT}box = Box()\nNAME = 'held'", "box.held", "setattr(box, NAME, NEW)"),
    "attribute table": (f"{_OBJECT}box = Box()", "box.held", "vars(box).update(held=NEW)"),
    "inherited attribute": (
        "class Box:\n    held = OLD\n    def put(self):\n        self.held = NEW\nbox = Box()",
        "box.held",
        "box.put()",
    ),
    "class attribute": ("class Box:\n    held = OLD", "Box.held", "Box.held = NEW"),
    "class's own attribute": (
        "class Box:\n    held = OLD\n    @classmethod\n    def put(cls):\n        cls.held = NEW",
        "Box.held",
        "Box.put()",
    ),
    "namespace": ("import types\nbox = types.SimpleNamespace(held=OLD)", "box.held", "box.held = NEW"),
    "function's attribute": ("def box():\n    pass\nbox.held = OLD", "box.held", "box.held = NEW"),
    "entry": ("box = {'held': OLD}", "box['held']", "box['held'] = NEW"),
    "element": ("box = [OLD]", "box[0]", "box[0] = NEW"),
    "closure": (
        "def make(held):\n    def put():\n        nonlocal held\n        held = NEW\n    return put, lambda: held\n"
        "put, get = make(OLD)",
        "get()",
        "put()",
    ),
}
_SOME = ("in the same test", "in another file")
_ALL = [(*pair, _SOME[number % 2]) for number, pair in enumerate(product(VALUES, PLACES))]


@pytest.mark.parametrize(("value", "place", "arrangement"), _ALL)
def test_the_change_is_not_missed(value, place, arrangement, here, monkeypatch):
    skip_eagerly(monkeypatch)
    (making, directory), (holding, reading, replacing) = VALUES[value], PLACES[place]
    state = f"{making}\n{holding}\ndef where():\n    value = {reading}\n    return {directory}\n"
    files = files_of(f"{state}def change():\n    {replacing}\n")

    assert verdict(here, files | ARRANGEMENTS[arrangement]) in ("violation", "unproven")
