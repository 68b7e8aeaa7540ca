"""A plan as a pytest suite. Each action stands where its phase does, or in a helper that may be skipped."""

import random
import sys
import textwrap

from tests.oracle.aliases.plans import PHASES
from tests.oracle.aliases.spelling import PAYLOADS, Holder, spell

_ITEM = ["@h.item", "getattr(@h, 'item')"]
_SET_ITEM = ["@h.item = @x", "setattr(@h, 'item', @x)"]
HOLDERS = {
    "list": Holder(
        ["[@x]", "list((@x,))"],
        ["@h[-1]", "[each for each in @h][-1]", "next(reversed(@h))"],
        ["@h.append(@x)", "@h[-1] = @x", "@h.extend([@x])", "@h[:] = [@x]", "same = @h; same += [@x]"],
    ),
    "dict": Holder(
        ["{'k': @x}", "dict(k=@x)", "collections.OrderedDict(k=@x)", "collections.defaultdict(list, k=@x)"],
        ["@h['k']", "@h.get('k')", "list(@h.values())[0]"],
        ["@h['k'] = @x", "@h.update(k=@x)", "@h.clear(); @h.setdefault('k', @x)"],
    ),
    "deque": Holder(["collections.deque([@x])"], ["@h[-1]"], ["@h.append(@x)"]),
    "box": Holder(["Box(@x)"], [*_ITEM, "@h.get()", "@h.shown"], [*_SET_ITEM, "@h.put(@x)", "vars(@h)['item'] = @x"]),
    "record": Holder(["Record(@x)", "types.SimpleNamespace(item=@x)"], _ITEM, _SET_ITEM),
    "class": Holder(["new_class(@x)"], _ITEM, _SET_ITEM),
    "cell": Holder(["new_cell(@x)"], ["@h[0]()"], ["@h[1](@x)"]),
    "variable": Holder(["new_variable(@x)"], ["@h.get()"], ["@h.set(@x)"]),
    "queue": Holder(["new_queue(@x)"], ["@h.queue[-1]"], ["@h.put(@x)"]),
    "function": Holder(["new_function(@x)"], _ITEM, _SET_ITEM),
    "module": Holder(["new_module(@x)"], _ITEM, _SET_ITEM),
    "global": Holder(["new_entry(@x)"], ["ENTRIES[@h]", "entry(@h)"], ["ENTRIES[@h] = @x", "set_entry(@h, @x)"]),
    "view": Holder(
        ["(lambda: @d)", "(lambda h=@h: @r)", "functools.partial(lambda h: @r, @h)", "Reader(@h, lambda h: @r).read"],
        ["@h()"],
        [],
    ),
}
_FORMS = {
    "idle": ["(lambda: safe())", "safe"],
    "same": [
        *("@x", "(@x, 0)[0]", "Box(@x).item", "{'k': @x}.pop('k')", "next(iter([@x]))", "(None or @x)"),
        *("copy.copy(Box(@x)).item", "max([@x], key=id)", "dict(zip('k', [@x]))['k']", "(lambda **a: a['k'])(k=@x)"),
        *("([] + [@x])[0]", "[*{0: @x}.values()][0]", "sorted([@x], key=id).pop()", "typing.cast(object, @x)"),
        "try:\n    raise KeyError(@x)\nexcept KeyError as error:\n    caught = error.args[0]\ncaught",
        "match [@x]:\n    case [matched]: pass\nmatched",
        "with contextlib.nullcontext(@x) as entered: pass\nentered",
        "def once(value):\n    yield value\nnext(once(@x))",
        "async def given(value): return value\nasyncio.run(given(@x))",
        "first, *rest = 0, @x\nrest[0]",
        "for looped in (@x,): pass\nlooped",
    ],
    "fire": ["@x()", "[step() for step in [@x]][0]", "list(map(lambda step: step(), [@x]))[0]"],
    "defer": [
        "(lambda: @d())",
        "functools.partial(lambda h: @r(), @h)",
        "Reader(@h, lambda h: @r())",
        "Reader(@h, lambda h: @r()).read",
        "def step():\n    return @d()\nstep",
        "class Job:\n    def __init__(self, h): self.h = h\n"
        "    def run(self):\n        h = self.h\n        return @r()\nJob(@h).run",
        "def steps(h):\n    while True: yield @r()\nsteps(@h).__next__",
    ],
    "getter": ["(lambda h: @r)", "class Getter:\n    def get(self, h): return @r\nGetter().get"],
    "setter": [
        "def put(h, x):\n    @w\nput",
        "def put(first, h, x):\n    @w\nfunctools.partial(put, 0)",
        "class Setter:\n    def __call__(self, h, x):\n        @w\nSetter()",
        "class Setter:\n    def put(self, h, x):\n        @w\nSetter().put",
    ],
    "call": [
        *("@f(@a)", "call(@f, @a)", "Box(@f).item(@a)", "functools.partial(@f, @a)()"),
        *("list(itertools.starmap(@f, [(@a,)]))[0]", "[step(@a) for step in [@f]][0]"),
    ],
    "defer_write": [
        "def step(h=@h, x=@x):\n    @w\n    return safe()\nstep",
        "def step(h, x):\n    @w\n    return safe()\nfunctools.partial(step, @h, @x)",
    ],
}
_STORE = """import chromadb
PATH = '{0}'
def connect(path=None): chromadb.PersistentClient(path or PATH)
def give(): return '{0}'
def reset():
    global PATH
    PATH = '{0}'
"""
_IMPORTS = "import asyncio, collections, contextlib, copy, functools, itertools, types, typing\nfrom parts import *\n"
SHARED = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "parts.py": textwrap.dedent("""
        import contextvars, dataclasses, queue, tempfile, types
        SAFE = tempfile.mkdtemp()
        def safe(): return SAFE
        def call(function, *arguments): return function(*arguments)
        ENTRIES = {}
        def new_entry(item):
            ENTRIES[key := object()] = item
            return key
        def entry(key): return ENTRIES[key]
        def set_entry(key, item): ENTRIES[key] = item
        class Box:
            def __init__(self, item): self.item = item
            def get(self): return self.item
            def put(self, item): self.item = item
            @property
            def shown(self): return self.item
        @dataclasses.dataclass
        class Record:
            item: object
        class Reader:
            def __init__(self, source, how): self.source, self.how = source, how
            def read(self): return self.how(self.source)
            def __call__(self): return self.read()
        def new_class(first):
            class Settings:
                item = first
            return Settings
        def new_cell(item):
            def put(new):
                nonlocal item
                item = new
            return lambda: item, put
        def new_queue(item):
            made = queue.Queue()
            made.put(item)
            return made
        def new_function(item):
            def function(): pass
            function.item = item
            return function
        def new_module(item):
            module = types.ModuleType("made")
            module.item = item
            return module
        def new_variable(item):
            variable = contextvars.ContextVar("item")
            variable.set(item)
            return variable
    """),
}
STAND_IN = {"chromadb.py": "def PersistentClient(path):\n    print(f'<{path}>', file=open(__file__ + '.log', 'a'))\n"}
LOG = "chromadb.py.log"
COMMAND = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def files_of(plan, number):
    dice, store, app, wiring = random.Random(number), f"store{number}", f"app{number}", f"wiring{number}"
    payload, helpers, lines = dice.choice(PAYLOADS), [], {phase: [] for phase in PHASES}
    types, phases = ({each.name: getattr(each, field) for each in plan.actions} for field in ("type", "phase"))
    for action in plan.actions:
        is_outside = action.phase != "import"
        given = [f"{wiring}.{name}" if is_outside and phases[name] == "import" else name for name in action.operands]
        if action.verb == "payload":
            lines[action.phase].append(f"{action.name} = {store}.{payload}")
        elif dice.random() < 0.6:
            parameters = ["a", "b", "c"][: len(given)]
            body = _binding(spell(action, types, HOLDERS, _FORMS, parameters), action, "return ")
            helpers.append(f"def make_{action.name}({', '.join(parameters)}):\n{_indented([body])}")
            lines[action.phase].append(f"{action.name} = {app}.make_{action.name}({', '.join(given)})")
        else:
            lines[action.phase].append(
                _binding(spell(action, types, HOLDERS, _FORMS, given), action, f"{action.name} = ")
            )
    shared = "".join(f"{name}, " for name in types if phases[name] == "fixture" and types[name] is not None)
    start = [f"[{shared}] = shared"]
    before, after = {
        "connect": ([], []),
        "reset": ([f"{store}.PATH = str(tmp_path)"], [f"{store}.connect()"]),
        "give": ([], [f"{store}.connect({[each.name for each in plan.actions if each.verb == 'fire'][-1]})"]),
    }[payload]
    body = [*before, *lines["test"], *after]
    return {
        f"{store}.py": _STORE.format(f"data{number}"),
        f"{app}.py": _IMPORTS + "".join(helpers),
        f"{wiring}.py": f"{_IMPORTS}import {app}, {store}\n" + "\n".join(lines["import"]) + "\n",
        f"tests/test_{number}.py": f"{_IMPORTS}import pytest, {app}, {store}, {wiring}\n"
        f"@pytest.fixture(scope='module')\ndef shared():\n{_indented([*lines['fixture'], f'return [{shared}]'])}"
        + f"def test_first(shared):\n{_indented([*start, *lines['first test']])}" * bool(lines["first test"])
        + f"def test_last(shared, tmp_path):\n{_indented([*start, *body])}",
    }


def _binding(code, action, start):
    *statements, last = code.split("\n")
    return "\n".join([*statements, last if action.verb == "write" else start + last])


def _indented(lines):
    return textwrap.indent("\n".join(lines), "    ") + "\n"
