"""`process.env`, and copies of it."""

from __future__ import annotations

from collections.abc import Collection

from chroma_lint.engine.narrowing import lift, to_boolean
from chroma_lint.engine.values import MISSING, Const, Unknown, Value, options, string
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BASE,
    PAYLOAD,
    UNDEFINED,
    Key,
    Modelled,
    Object,
    base_of,
    is_undefined,
    of_kind,
)
from chroma_lint.system.environment import Environment

_VITE_SWITCHES = {"DEV": True, "PROD": False, "SSR": True}


class Variables(Modelled):
    __slots__ = ()

    def __init__(self, table: Environment) -> None:
        Object.__init__(self)
        self.slots[PAYLOAD] = table

    @property
    def table(self) -> Environment:
        """Where branches disagree on whether this object is the live one, it is taken to be."""
        tables = [option for option in options(self.slots[PAYLOAD]) if isinstance(option, Environment)]
        return next((table for table in tables if table is table.process.environment), tables[0])

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in js.realm.prototype_slots("Object") or name in ("then", "toJSON"):
            return MISSING
        found = js.process.variable(Const(name), UNDEFINED, self.table)
        for option in options(found):
            if isinstance(option, Unknown) and self.table.is_inherited(name):
                of_kind(option, "string")
        return found

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        is_live = self.table is js.process.environment
        self.table.put(js.it, Const(name), js.it.to_text(value) if is_live and value is not MISSING else value)

    def names(self, js: JavaScript) -> list[str]:
        return [name for key, _ in self.table.entries() if (name := string(key)) is not None]

    def snapshot(self) -> Environment:
        copied = self.table.copy()
        assert isinstance(copied, Environment)
        return copied

    def lie_under(self, js: JavaScript, copy: Object, omit: Collection[Key]) -> None:
        """Makes a copy see the variables that can't be listed: those that the process inherits."""
        saved = self.snapshot()
        for left_out in omit:
            saved.put(js.it, Const(str(left_out)), MISSING)
        for name, old in list(copy.slots.items()):
            if isinstance(name, str) and name.isupper():
                js.it.heap.write(copy, name, js.process.variable(Const(name), old, saved))
        js.it.heap.write(copy, BASE, Variables(saved))


class MetaVariables(Variables):
    """`import.meta.env`, in which Vite's own switches are booleans."""

    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name not in _VITE_SWITCHES:
            return Variables.attribute(self, js, name)
        return lift(
            js.it,
            lambda text: Const(_VITE_SWITCHES[name]) if text is MISSING else to_boolean(js.it, text),
            self.table.peek(name),
        )


def replace(js: JavaScript, old: Value, new: Value) -> Value:
    """Carries out `process.env = new`, and gives the object that is live from then on."""
    it, live = js.it, js.process.environment
    for option in options(old):
        if isinstance(option, Variables):
            it.heap.write(option, PAYLOAD, option.snapshot())
    base = base_of(new)
    if isinstance(base, Variables):
        live.restore(it, base.table)
    else:
        live.clear(it)
    if isinstance(new, Variables):
        it.heap.write(new, PAYLOAD, live)
        return new
    for name, value in js.entries(new):
        text = it.each(value, lambda option: MISSING if is_undefined(option) else js.to_text(option))
        if text.identity() != live.peek(name).identity():
            live.put(it, Const(name), text)
    if not isinstance(new, Object):
        live.open_up(it, js.data(new))
    return Variables(live)
