"""A call that isn't followed: what it could get to, and what it could write.

Both go by the look of the text, since parsing the functions is much of what passing over them saves.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.containers import OTHERS, Seq, Table, reach_of
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, Arguments, Function, Items, Module, Obj, Unknown, Value, options
from chroma_lint.python.semantics.objects import Class, Descriptor, Instance

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

MAX_CALLEES = 40
"""How many of the functions that a call leads to are looked at, the nearest first."""
MAX_HOLDERS = 60
_CHAIN = re.compile(r"(?<![\w.])(?:super\(\)|[^\W\d]\w*)(?:\.\w+)*")
_STORE = re.compile(r"(?<![\w.])((?:\w+\.)*\w+)(?:\.(\w+)|\[[\"'](\w+)[\"']\])\s*(?::[^=\n]+)?[-+|]?=(?!=)")
_GLOBAL = re.compile(r"\bglobal\b([\w, ]+)")
_DOCSTRING = re.compile(r'""".*?"""|#[^\n]*', re.S)
_SETS_VARIABLE = re.compile(
    r"environ(\[[^\n]*\]\s*=(?!=)|\.(update|setdefault|pop|clear))|del os\.env|load_dotenv|chdir"
)

Chain = tuple[str, ...]
"""A name, and the attributes that follow it. A method's own object is called `self`."""


class _Look(NamedTuple):
    """What one function's own text does."""

    chains: tuple[Chain, ...]
    stores: tuple[tuple[Chain, str], ...]
    """A holder, and its attribute or key. The holder of a global is the empty chain."""
    lets_self_out: bool
    sets_variable: bool


class _Looks(dict[tuple[str, int], _Look]):
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    def at(self, function: Function) -> _Look:
        place = (function.closure.module.path, function.node.line)
        if place not in self:
            parameters = function.node.parameters if function.home is not None else ()
            self[place] = _look_at(self.codebase.text_around(*place), parameters[0].name if parameters else "self")
        return self[place]


def _look_at(source: str, own: str) -> _Look:
    def chain(spelt: str) -> Chain:
        first, *rest = spelt.split(".")
        return ("self" if first in (own, "super()") else first, *rest)

    text = _DOCSTRING.sub("", source)
    chains = [chain(spelt) for spelt in _CHAIN.findall(text)]
    stores = [(chain(holder), attribute or key) for holder, attribute, key in _STORE.findall(text)]
    stores += [((), name) for names in _GLOBAL.findall(text) for name in re.findall(r"\w+", names)]
    lets_self_out = chains.count(("self",)) > 1
    return _Look(tuple(dict.fromkeys(chains)), tuple(stores), lets_self_out, bool(_SETS_VARIABLE.search(text)))


@dataclass
class _Summary:
    """What a function and those that it leads to may do."""

    targets: int = 0
    sets_variable: bool = False
    lets_self_out: bool = False
    members: set[str] = field(default_factory=set)
    """The attributes of its own object that it reads."""
    globals: dict[tuple[Module, str], None] = field(default_factory=dict)
    stores: dict[tuple[Module, Chain, str], None] = field(default_factory=dict)


class PassingOver:
    def __init__(self, py: Python) -> None:
        self.py = py
        self._looks = py.process.codebase.shared(_Looks)
        self._summaries: dict[tuple[Function, Class | None], _Summary] = {}

    def may_matter(self, function: Function, arguments: Arguments) -> bool:
        """Whether the call may get to a wanted target through a value, or change the environment."""
        own, others = _split(function, arguments)
        summary, wanted = self._summary(function, own), self.py.it.wanted
        if summary.sets_variable or function.reach() & wanted or (own is not None and summary.targets & wanted):
            return True
        held = [module.slots.get(name, MISSING) for module, name in summary.globals]
        if own is not None:
            held += [own] if summary.lets_self_out else [own.slots.get(name, MISSING) for name in summary.members]
        if any(reach_of(value) & wanted for value in (*others, *held)):
            return True
        is_alive = bool(self.py.it.live & wanted)
        return is_alive and any(reach_of(value) & wanted for value in _held_deeper([*others, *held]))

    def forget(self, function: Function, arguments: Arguments, unknown: Unknown) -> None:
        """Makes unknown the containers that a call is handed, and the attributes and globals that it may assign."""
        it, (own, others) = self.py.it, _split(function, arguments)
        given = [option for value in others for option in options(value)]
        for target in given:
            if type(target) is Table:
                target.open_up(it, unknown.derived(), overwrites=False)
            elif type(target) is Seq and target.kind != "tuple":
                target.extend(it, Items((), unknown.derived()))
        if own is not None and function.node.name in ("__init__", "__post_init__"):
            it.heap.write(own, OTHERS, unknown.derived())
        for module, chain, name in self._summary(function, own).stores:
            holder = _follow(own, chain[1:]) if chain[:1] == ("self",) and own else _follow(module, chain)
            for each in given if holder is MISSING else options(holder):
                if (old := _stored(each, name)) is not MISSING and isinstance(each, Obj):
                    it.heap.write(each, name, join([old, unknown.derived()]))

    def _summary(self, function: Function, own: Instance | None) -> _Summary:
        key = (function, None if own is None else own.cls)
        if key not in self._summaries:
            self._summaries[key] = self._summarise(function, key[1])
        return self._summaries[key]

    def _summarise(self, function: Function, cls: Class | None) -> _Summary:
        summary, pending = _Summary(), [(function, cls is not None)]
        for callee, is_own in pending:
            look, module = self._looks.at(callee), callee.closure.module
            summary.sets_variable |= look.sets_variable
            summary.lets_self_out |= is_own and look.lets_self_out
            stores = (store for store in look.stores if is_own or store[0][:1] != ("self",))
            summary.stores.update(dict.fromkeys((module, *store) for store in stores))
            for chain in look.chains:
                if chain[0] != "self":
                    found = [(each, False) for each in _note_global(summary, module, chain)]
                elif is_own and cls is not None and len(chain) > 1:
                    summary.members.add(chain[1])
                    summary.targets |= reach_of(cls.find(chain[1]))
                    found = [(each, True) for each in _methods(cls, chain[1])]
                else:
                    continue
                news = (pair for pair in found if not pair[0].closure.module.is_model and pair not in pending)
                pending += [pair for pair in news if pair[1] or len(pending) < MAX_CALLEES]
        return summary


def _split(function: Function, arguments: Arguments) -> tuple[Instance | None, list[Value]]:
    """A method's own object, and the other arguments."""
    given = arguments.values()
    own = given[0] if function.home is not None and given else None
    return (own, given[1:]) if type(own) is Instance else (None, given)


def _note_global(summary: _Summary, module: Module, chain: Chain) -> list[Function]:
    """Gives the functions that the chain leads to."""
    while len(chain) > 1 and isinstance(inner := module.slots.get(chain[0]), Module):
        module, chain = inner, chain[1:]
    value = module.slots.get(chain[0], MISSING)
    if type(value) is Function:
        return [value]
    if type(value) is Class:
        return _methods(value, chain[1] if len(chain) > 1 else "__init__")
    if value is not MISSING and not module.is_model:
        summary.globals[module, chain[0]] = None
    return _methods(value.cls, chain[1]) if type(value) is Instance and len(chain) > 1 else []


def _methods(cls: Class, name: str) -> list[Function]:
    """Those that are overridden too, for `super()`."""
    declared = (option for base in cls.mro if name in base.slots for option in options(base.slots[name]))
    inner = (each for value in declared for each in (value.slots.values() if type(value) is Descriptor else [value]))
    return [each for each in inner if type(each) is Function]


def _held_deeper(values: list[Value]) -> Iterator[Value]:
    """The objects that instances hold through other instances, which `reach_of` doesn't get to."""
    pending = [each for value in values for each in options(value) if type(each) is Instance]
    for holder in pending:
        for each in holder.slots.values():
            if type(each) is Instance and each not in pending and len(pending) < MAX_HOLDERS:
                pending.append(each)
                yield each


def _follow(holder: Value, chain: Chain) -> Value:
    for name in chain:
        holder = _stored(holder, name)
    return holder


def _stored(holder: Value, name: str) -> Value:
    """An attribute or entry that holds data."""
    found = holder.slots.get(name, MISSING) if isinstance(holder, (Module, Instance, Class, Table)) else MISSING
    found = holder.cls.find(name) if found is MISSING and type(holder) is Instance else found
    return MISSING if isinstance(found, (Function, Descriptor)) else found
