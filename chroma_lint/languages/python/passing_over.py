"""A call that isn't followed: what it could run of what it is handed, and what it could write.

Both go by the look of the text, since parsing the function is much of what passing over it saves.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.containers import OTHERS, Seq, Table, reach_of
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, Arguments, Function, Items, Unknown, Value, options
from chroma_lint.languages.codebase import Codebase
from chroma_lint.languages.python.objects import Class, Descriptor, Instance

if TYPE_CHECKING:
    from chroma_lint.languages.python.semantics import Python

_STORE = re.compile(r"\.(\w+)\s*(?::[^=\n]+)?[-+|]?=(?!=)|\bglobal\b([\w, ]+)")


class _Use(NamedTuple):
    """What a method does with its own object."""

    members: frozenset[str]
    lets_out: bool


class _Writes(NamedTuple):
    names: frozenset[str]
    """The attributes and globals that may be assigned."""
    mentions: frozenset[str]


class _Looks:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._uses: dict[tuple[str, int], _Use] = {}
        self._writes: dict[tuple[str, int], _Writes] = {}

    def use(self, method: Function) -> _Use:
        place = (method.closure.module.path, method.node.line)
        if place not in self._uses:
            own = re.escape(method.node.parameters[0].name) if method.node.parameters else "self"
            found = re.findall(rf"(?:\b{own}\b|\bsuper\(\))(?:\.(\w+))?", self.codebase.text_around(*place))
            self._uses[place] = _Use(frozenset(found), found.count("") > 1)
        return self._uses[place]

    def writes(self, path: str, line: int) -> _Writes:
        """Those of a definition, and of the functions in its file that it leads to."""
        if (path, line) not in self._writes:
            unit = self.codebase.unit(path)
            outline = unit.outline if unit else ()
            pending = [each for each in outline if each.first_line <= line <= each.last_line][-1:]
            others = [each for each in outline if each.kind == "function"]
            names: set[str] = set()
            for definition in pending:
                for stored, declared in _STORE.findall(self.codebase.text_around(path, definition.first_line)):
                    names.update(re.findall(r"\w+", stored or declared))
                pending += [each for each in others if each.defines[0] in definition.mentions and each not in pending]
            self._writes[path, line] = _Writes(frozenset(names), frozenset().union(*(d.mentions for d in pending)))
        return self._writes[path, line]


def handed(py: Python, function: Function, arguments: Arguments) -> int:
    """The targets behind a call's arguments. Of a method's own object, only the members that it uses count."""
    given, targets = arguments.values(), function.reach()
    if function.home is not None and given and type(own := given[0]) is Instance:
        targets |= _through_own_object(py, function, own)
        given = given[1:]
    for value in given:
        targets |= reach_of(value)
    return targets


def _through_own_object(py: Python, method: Function, own: Instance) -> int:
    looks, targets = py.process.codebase.shared(_Looks), 0
    pending, seen = [method], set[str]()
    for each in pending:
        use = looks.use(each)
        if use.lets_out:
            return targets | reach_of(own)
        for name in use.members - seen:
            methods = _methods(own.cls, name)
            for member in (own.slots.get(name, MISSING), own.cls.find(name), *methods):
                targets |= reach_of(member)
            pending += [found for found in methods if not found.closure.module.is_model]
        seen |= use.members
    return targets


def _methods(cls: Class, name: str) -> list[Function]:
    """Those that are overridden too, for `super()`."""
    declared = (option for base in cls.mro if name in base.slots for option in options(base.slots[name]))
    inner = (each for value in declared for each in (value.slots.values() if type(value) is Descriptor else [value]))
    return [each for each in inner if type(each) is Function]


def forget(py: Python, function: Function, arguments: Arguments, unknown: Unknown) -> None:
    """Makes unknown the containers that a call is handed, and the attributes and globals that it may assign."""
    it, module = py.it, function.closure.module
    writes = py.process.codebase.shared(_Looks).writes(module.path, function.node.line)
    given = [option for value in arguments.values() for option in options(value)]
    named: list[Value] = [
        module.slots[name] for name in sorted(writes.mentions) if writes.names and name in module.slots
    ]
    for target in given:
        if type(target) is Table:
            target.open_up(it, unknown.derived(), overwrites=False)
        elif type(target) is Seq and target.kind != "tuple":
            target.extend(it, Items((), unknown.derived()))
        elif isinstance(target, Instance) and function.node.name in ("__init__", "__post_init__"):
            it.heap.write(target, OTHERS, unknown.derived())
    for holder in (module, *(each for each in (*given, *named) if isinstance(each, Instance))):
        for name in sorted(writes.names):
            if name in holder.slots or (isinstance(holder, Instance) and _is_class_default(holder.cls, name)):
                old = holder.slots.get(name) or it.get_attribute(holder, name)
                it.heap.write(holder, name, join([old, unknown.derived()]))


def _is_class_default(cls: Class, name: str) -> bool:
    found = cls.find(name)
    return found is not MISSING and not isinstance(found, (Function, Descriptor, Instance))
