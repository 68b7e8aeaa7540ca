"""What a language's front end tells the rest of the program about one file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from chroma_lint.engine import ir


def names(text: str) -> frozenset[str]:
    """For a list that is spelt with spaces between."""
    return frozenset(text.split())


class Import(NamedTuple):
    bound: str
    """The variable that it sets. Empty if it sets none, or none that is known; `*` for all that the module has."""
    module: str
    """As the source spells it."""
    member: str | None = None


CONSTRUCTORS = names("__init__ __new__ __post_init__ constructor")
OWN_OBJECT = "(self)"
"""Stands for `self` or `this` among the names."""


ANY_NAME = ""
"""Stands for an attribute whose name is computed."""
COMPUTED_COMMAND = "(a command)"
"""Among the strings of code that may have the language's interpreter run a file whose name is computed."""
LOOK, CALLED, ELEMENTS, WHOLE = range(4)
"""How much of a value some code may change or let out. CALLED: only what its methods do, or its elements'."""


class Handling(NamedTuple):
    """What a function does with a parameter whose value it neither changes nor lets out."""

    name: str
    use: int
    """Less than WHOLE."""
    attributes: frozenset[str] | None
    """Those that it asks the value for. None if it also gives the value another name."""


class Facts(NamedTuple):
    """What a definition's own syntax shows. Each errs towards too much."""

    variables: frozenset[str] = frozenset()
    """Those that it uses, apart from its own locals."""
    attributes: frozenset[str] = frozenset()
    calls: frozenset[str] = frozenset()
    """The last name before each parenthesis."""
    stores: frozenset[str] = frozenset()
    """The attributes and outer variables that it assigns, and OWN_OBJECT if a method assigns its own object's."""
    rebinds: frozenset[str] = frozenset()
    """The globals that it assigns, or whose attributes it assigns."""
    exposes: frozenset[str] = frozenset()
    """Variables and attributes whose values it changes, or lets out to code that may: `a` for `a.pop()` and `f(a)`."""
    opens: frozenset[str] = frozenset()
    """Those whose elements it exposes: `a` for `f(a[0])`."""
    strings: frozenset[str] = frozenset()
    """Literals that may be a dotted name or a path."""
    imports: tuple[Import, ...] = ()
    computes_names: bool = False
    """It reads or writes an attribute by a computed name."""
    computes_imports: bool = False
    """It loads a module by a computed name."""
    is_decorated: bool = False
    header_end: int = 0
    """The last line of a function's parameters, if their defaults are worked out when it is defined."""
    tests: int = 0
    """How many tests it declares by a call, as `it(...)` does."""
    runs_text: bool = False
    """It runs code from a string, or picks among the loaded modules."""
    sees_own_module: bool = False
    """It may use or assign any global of its file."""
    dotted: frozenset[str] = frozenset()
    """Each variable with the attributes that follow it: `a.b.c`."""
    parameters: tuple[Handling, ...] = ()
    fills: frozenset[str] = frozenset()
    """Those of `stores` that it assigns only while they are empty."""
    only_in_decorators: frozenset[str] = frozenset()
    """The variables that a function names nowhere else."""
    own_attributes: frozenset[str] | None = None
    """Those of its own object that a method asks for. None if it does anything else with that object."""
    rebinds_later: frozenset[str] = frozenset()
    """Those of `rebinds` that a function inside it assigns."""
    replaces: frozenset[str] = frozenset()
    """The modules that it mocks without loading them, as it spells them."""
    alters: frozenset[str] = frozenset()
    """The attributes that it assigns of other objects than its own. Those may be functions, classes or modules."""
    called_on: frozenset[str] = frozenset()
    """Variables and attributes whose methods it calls, without more: `a` for `a.read()`."""
    only_reads_names: bool = False
    """It writes no attribute by a computed name."""
    has_state: bool = False
    """A default value may change from call to call."""
    called_when_defined: frozenset[str] = frozenset()
    """The variables that a function's defaults, annotations and decorators' arguments call, or call a member of."""
    annotations: frozenset[str] = frozenset()
    """The dotted names in those of a function's parameters."""
    may_run_code: bool = False
    """A statement does more on import than bind names, even if it spells no call: it reads a property, for example."""
    reading_calls: frozenset[str] = frozenset()
    """Those of `calls` whose arguments show each time that no file is written: `open(path)`, `options.copy()`."""
    classes_asked: frozenset[str] = frozenset()
    """The dotted names of the classes that it gives to `isinstance`, and ANY_NAME if one isn't a global."""
    aliased: frozenset[str] = frozenset()
    """Variables and attributes whose values it uses under another name, or under none: `a` for `b = a`."""
    changes_unseen: bool = False
    """It does more than names show: changes an operand, replaces a method by a computed name, or calls `type(x)`."""
    assigns_below: frozenset[str] = frozenset()
    """The globals for which it assigns an attribute of an attribute: `a` for `a.b.c = 1`."""
    changes_a_global: bool = False
    """It changes the value of one, or a part of that, in its own statements."""
    of_its_class: frozenset[str] = frozenset()
    """Those of `rebinds` that a method assigns to the class that it is called on."""
    handed_on: frozenset[str] = frozenset()
    """Those of the variables in `exposes` that it uses as values, and not only for their attributes."""


NO_FACTS = Facts()


@dataclass(frozen=True, slots=True)
class Definition:
    """A top-level function, a method, or a statement that runs on import, with everything nested in it."""

    kind: Literal["function", "method", "class", "import", "statement"]
    first_line: int
    last_line: int
    defines: tuple[str, ...]
    """The names that it binds or may store into: `a` for `a = x`, `a[k] = x`, `a.add(x)`, `a(x)` and `@a.add`.

    A function, method or class has its own name first.
    """
    mentions: frozenset[str]
    """Every name, attribute and word of a short string in it. Comments and docstrings don't count."""
    owner: str | None = None
    """The class that it lies in."""
    facts: Facts = NO_FACTS

    @property
    def is_main_block(self) -> bool:
        return self.kind == "statement" and "__name__" in self.facts.variables and "__main__" in self.mentions


@dataclass(frozen=True, slots=True)
class Unit:
    """A file that parses."""

    outline: tuple[Definition, ...]
    """In source order. A class covers only its header; its members follow, with `owner` set."""
    body: ir.Body
    """The module's statements. Lowering any body may raise `Unreadable`."""


Reader = Callable[[bytes, str], Unit]
"""Takes a file's bytes and its path. Raises `Unreadable`."""
