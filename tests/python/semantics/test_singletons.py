"""A singleton that is asked for under many undecided conditions doesn't come to exist once for each."""

import pytest

from chroma_lint.engine.values import options
from tests.support.interpreting import OneOf, interpret

STORE = """
database, made, cache = "test", None, {}
class Store:
    def __init__(self):
        self.options, self.helper = {"database": database}, object()
"""
GETTERS = {
    "a global": "def get():\n    global made\n    if made is None: made = Store()\n    return made",
    "an early return": "def get():\n    global made\n    if made: return made\n    made = Store()\n    return made",
    "a dict": "def get():\n    if 'a' not in cache: cache['a'] = Store()\n    return cache['a']",
    "a cache": "import functools\nget = functools.cache(Store)",
}
ASKED_OFTEN = "\nfor _ in range(20):\n    if maybe(): get()\n"


@pytest.mark.parametrize("getter", GETTERS.values(), ids=GETTERS)
def test_copies_that_are_alike_do_not_pile_up(getter):
    assert len(options(interpret(STORE + getter + ASKED_OFTEN + "result = get()").value())) <= 3


@pytest.mark.parametrize("getter", GETTERS.values(), ids=GETTERS)
def test_a_copy_that_differs_is_kept(getter):
    later = "database = 'production'\nif maybe(): get()\ndatabase = 'test'\nresult = get().options['database']"
    assert interpret(STORE + getter + ASKED_OFTEN + later).reveal() == OneOf("test", "production")
