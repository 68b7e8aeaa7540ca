"""Assigning and deleting attributes."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine import ir, originals
from chroma_lint.engine.containers import OTHERS, Seq, contents
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.keepers import callbacks_in, keep, within
from chroma_lint.engine.later_uses import as_stored_in, may_assign, may_keep
from chroma_lint.engine.searching import nodes_in
from chroma_lint.engine.values import (
    MISSING,
    Bound,
    Cause,
    Const,
    Function,
    Module,
    Unknown,
    Value,
    string,
)
from chroma_lint.python.semantics.attributes import is_data_descriptor, patches_of, shared_namespace
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    ENTRY,
    Class,
    Descriptor,
    External,
    Instance,
    Modelled,
)

_HOOKS = (
    *("breakpointhook", "displayhook", "excepthook", "unraisablehook", "formatwarning", "showwarning"),
    *("stderr", "stdin", "stdout"),
)
"""The attributes of standard modules that those call."""


def put(py: Python, target: Value, name: str, value: Value) -> None:
    """Putting MISSING deletes."""
    cls = target.cls if type(target) is Instance else target.metaclass if type(target) is Class else None
    if cls is not None:
        hook = cls.own("__delattr__" if value is MISSING else "__setattr__")
        if hook is not MISSING:
            py.it.apply(hook, target, Const(name), *([] if value is MISSING else [value]))
            return
    plain_put(py, target, name, value)
    if name in _HOOKS and (type(target) is External or (isinstance(target, Module) and target.is_model)):
        py.install([value], Cause(f"{target.name} may call its {name}", py.it.place()))
    elif type(target) is Instance and ENTRY in dict.keys(target.slots) and not py.it.frame.module.is_model:
        _note_replaced_method(py, target, name, value)


def _note_replaced_method(py: Python, application: Instance, name: str, value: Value) -> None:
    """The real framework may have a method of that name, which its model lacks and so never calls."""
    if isinstance(value, (Function, Bound)) and application.cls.born < 0 and not _is_used_by_model(application, name):
        cause = Cause(f"the framework may call it as {name}, which isn't modelled", py.it.place())
        py.it.note_gap(cause, reach_of(value) & py.it.reach.sites)


def _is_used_by_model(application: Instance, name: str) -> bool:
    methods = (each for cls in application.cls.mro for each in dict.values(cls.slots) if type(each) is Function)
    return any(type(node) is ir.Attribute and node.name == name for each in methods for node in nodes_in(each.node))


def _put_through(py: Python, descriptor: Value, target: Instance, value: Value) -> None:
    deletes = value is MISSING
    if isinstance(descriptor, Descriptor):
        hook = descriptor.slots.get("fdel" if deletes else "fset")
    else:
        hook = py.special(descriptor, "__delete__" if deletes else "__set__")
    if hook is not None:
        py.it.apply(hook, target, *([] if deletes else [value]))
    else:
        py.fail("AttributeError", "the attribute can't be changed")


def _lacks_slot(target: Instance, name: str) -> bool:
    declared = [dict.get(cls.slots, "__slots__", MISSING) for cls in target.cls.mro[:-1]]
    spelt = {string(each) for slots in declared for each in (slots, *contents(slots))}
    return MISSING not in declared and not target.cls.foreign and spelt.isdisjoint((name, "__dict__"))


def _change_class(py: Python, target: Instance, new: Value) -> None:
    """The object keeps its class here, so each member that the new one may supply differently becomes unknown."""
    unknown = py.it.give_up("an object's class is changed", reach_of(new))
    classes = {*target.cls.mro} ^ {*(new.mro if type(new) is Class else ())}
    names = {name for cls in classes if not cls.is_builtin for name in cls.slots if is_spelt(name)}
    for name in sorted(names.difference(target.slots)):
        if not name.startswith("__") and (type(new) is not Class or target.cls.find(name) is not new.find(name)):
            py.it.heap.write(target, name, unknown.derived())
    py.it.heap.write(target, OTHERS, unknown)


def is_module_table(target: Value, name: str) -> bool:
    return type(target) is External and (target.name, name) == ("sys", "modules")


def plain_put(py: Python, target: Value, name: str, value: Value) -> None:
    it = py.it
    if type(target) is Instance:
        declared = target.cls.find(name)
        if name == "__class__":
            _change_class(py, target, value)
        elif is_data_descriptor(declared):
            _put_through(py, declared, target, value)
        elif name != "__dict__" and (shared := shared_namespace(target)) is not None:
            shared.put(it, Const(name), value)
        else:
            if it.catchers and _lacks_slot(target, name):
                py.may_fail("AttributeError")
            it.heap.write(target, name, value)
    elif isinstance(target, Modelled):
        target.set_attribute(py, name, value)
    elif type(target) is Unknown:
        it.heap.write(target.attributes(), name, as_stored_in(target, value))
        may_keep(it, target, [value])
        may_assign(it, target, name.strip("[]"))  # It may be an object's `__dict__`.
        originals.assign(it, target, None if name == "[?]" else name.strip("[]"), value)
        if target.keeper is not None:
            keep(it, target.keeper, callbacks_in(it, [value]))
            keep(it, target.keeper, (each for each in within(it, [value]) if each.is_resource))
    elif is_module_table(target, name):
        it.for_each(value, partial(py.imports.modules.give_way, it))
    elif type(target) is External:
        if target.name == "sys" and name in ("path", "meta_path") and type(value) is Seq:
            original = py.imports.path if name == "path" else py.imports.meta_path
            value = py.imports.in_force(name, original).successor(it, value.items)
        is_original = value is target.made.get(name)
        if (target.name, name) in (("builtins", "__import__"), ("importlib", "import_module")):
            py.imports.observer.note_importer(value, name)
        it.heap.write(target, name, MISSING if is_original else value)
        py.library.note_stored(target, value, target)
    elif isinstance(target, (Module, Class, Function, Descriptor)):
        if name in ("__code__", "__bases__"):
            it.give_up(f"{name} is replaced", it.entry.targets | reach_of(value))
        it.heap.write(target, name, value)
    elif target is py.process.environment:
        it.heap.write(patches_of(py, py.process.environment), name, value)
