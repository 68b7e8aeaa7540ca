"""Wherever a random program gets to under CPython, and whatever it holds there, the analysis must allow for."""

import random
from collections import defaultdict
from functools import partial
from itertools import count
from textwrap import indent

import pytest

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import fresh, join
from chroma_lint.engine.values import NONE, Items, current, options
from tests.support.interpreting import covers, interpret

VARIABLES = ("a", "b", "c")
PLACES = (*VARIABLES, "box.x", "box.y", "table['k']", "pair[0]")
LITERALS = ("'p'", "'q'", "'r'", "''", "None", "True", "False", "0", "1")
ERRORS = ("ValueError", "KeyError")
PRELUDE = """
class Box:
    def __init__(self, x=None):
        self.x = x
        self.y = 'y'

class Swap:
    def __enter__(self):
        self.old, shared.x = shared.x, 'swapped'
    def __exit__(self, *error):
        shared.x = self.old

shared = box = Box()
table, pair, log = {'k': 'k'}, ['first', 'second'], []
"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []
        self.generators = []
        self.yields = False
        self.serials = count()

    def pick(self, *makers):
        return self.random.choice(makers)()

    def one_of(self, choices):
        return self.random.choice(choices)

    def value(self, depth=2):
        if not depth or self.random.random() < 0.55:
            return self.one_of((*PLACES, *LITERALS))
        inner = lambda: self.value(depth - 1)  # noqa: E731
        return self.pick(
            *[lambda: f"'v{next(self.serials)}'"] * 3,
            lambda: f"({inner()} if maybe() else Box({inner()}).x)",
            lambda: f"hidden({self.one_of(LITERALS)})",
            lambda: f"({inner()} if {self.test(depth - 1)} else {inner()})",
            lambda: f"({inner()} {self.one_of(('and', 'or'))} {inner()})",
            lambda: f"({self.test(depth - 1)})",
            lambda: f"table.get('extra', {inner()})",
            lambda: f"{self.one_of(self.functions)}({inner()})" if self.functions else inner(),
            lambda: f"next({self.one_of(self.generators)}, 'end')" if self.generators else inner(),
        )

    def test(self, depth=2):
        if not depth or self.random.random() < 0.4:
            return self.one_of(("maybe()", "maybe()", "maybe()", "(not log)", "'extra' in table", *PLACES))
        place = self.one_of(PLACES)
        return self.pick(
            lambda: f"{place} {self.one_of(('==', '!='))} {self.one_of((*LITERALS[:4], *PLACES))}",
            lambda: f"{place} is None",
            lambda: f"{place} in ('p', None)",
            lambda: f"not ({self.test(depth - 1)})",
            lambda: f"({self.test(depth - 1)} {self.one_of(('and', 'or'))} {self.test(depth - 1)})",
        )

    def observation(self):
        return f"observe({next(self.serials)}, {', '.join(PLACES)}, shared.x, table.get('extra'), log[:])"

    def block(self, depth, in_loop):
        statements = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 3))]
        statements.insert(self.random.randint(0, len(statements)), self.observation())
        if self.random.random() < 0.3:
            jumps = ("break", "continue") * 2 if in_loop else ()
            jump = self.one_of((f"return {self.value()}", *(f"raise {error}" for error in ERRORS), *jumps))
            statements.append(jump if self.random.random() < 0.3 else f"if {self.test()}: {jump}")
        return indent("\n".join(statements), "    ")

    def statement(self, depth, in_loop):
        if not depth or self.random.random() < 0.5:
            return self.pick(
                *[lambda: f"{self.one_of(PLACES)} = {self.value()}"] * 6,
                lambda: f"box = Box({self.value()})",
                lambda: f"log.append({self.value()})",
                lambda: f"table['extra'] = {self.value()}",
                lambda: "table.pop('extra', None)",
                *[lambda: f"yield {self.value()}"] * (4 if self.yields else 0),
            )

        def block(loop=in_loop):
            return self.block(depth - 1, loop)

        def optional(header):
            return f"\n{header}:\n{block()}" if self.random.random() < 0.4 else ""

        def attempt():
            handlers = f"except {self.one_of((*ERRORS, 'Exception'))}:\n{block()}{optional('else')}"
            return f"try:\n{block()}\n{handlers}{optional('finally')}"

        source = self.one_of(("('p', 'q')", "hidden(['p', 'q', 'r'])", "log[:]"))
        return self.pick(
            *[lambda: f"if {self.test()}:\n{block()}{optional('else')}"] * 4,
            lambda: f"for {self.one_of(VARIABLES)} in {source}:\n{block(True)}{optional('else')}",
            lambda: f"while {self.test()} and maybe():\n{block(True)}{optional('else')}",
            *[attempt] * 2,
            lambda: f"try:\n{block()}\nfinally:\n{block()}",
            lambda: f"with Swap():\n{block()}",
        )

    def function(self, name, depth):
        body = self.block(depth, False)
        return f"def {name}(a):\n    global box, c\n    b = 'b'\n{body}\n    {self.observation()}\n    return a, b\n"

    def text(self):
        parts = [PRELUDE, "c = 'c'", self.function("helper", 2).replace("return a, b", "return b")]
        self.functions.append("helper")
        if self.random.random() < 0.3:
            self.yields = True
            parts += [self.function("produce", 2).replace("return a, b", "yield b"), "stream = produce('s')"]
            self.yields, self.generators = False, ["stream"]
        parts.append(self.function("main", 3))
        parts.append("try:\n    outcome = main('a')\nexcept Exception:\n    outcome = 'raised'")
        parts.append("observe(-1, outcome, c, box.x, box.y, shared.x, pair[0], log[:])")
        return "\n".join(parts)


def real_observations(text, seed, runs=40):
    code, chance, seen = compile(text, "program", "exec"), random.Random(seed), []
    for _ in range(runs):
        answers, run = iter([chance.random() < 0.6 for _ in range(30)]), []
        names = {"maybe": partial(next, answers, False), "hidden": lambda value: value}
        exec(code, names | {"observe": lambda *values, run=run: run.append(values)})
        # What a generator does when it is collected comes later, and doesn't count.
        seen += run
    return seen


def abstract_observations(text):
    seen = defaultdict(list)

    def observe(arguments):
        serial, *values = arguments.positional
        seen[serial.value].append([frozen(value) for value in values])
        return NONE

    interpret(text, natives={"observe": observe})
    return seen


def frozen(value):
    """The value as it is on this path, safe from later narrowing."""
    if isinstance(value, Seq):
        return Seq(
            value.kind, Items(tuple(map(frozen, value.items.known)), value.items.rest and frozen(value.items.rest))
        )
    return join([fresh(current(option)) for option in options(value)])


def unexplained(text, seed):
    abstract = abstract_observations(text)
    return [
        (serial, values)
        for serial, *values in real_observations(text, seed)
        if not any(all(map(covers, allowed, values)) for allowed in abstract[serial])
    ]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning", "ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(40))
def test_the_analysis_allows_for_every_real_run(seed):
    text = Program(seed).text()
    assert unexplained(text, seed) == [], text
