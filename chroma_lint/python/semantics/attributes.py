"""Reading attributes."""

from __future__ import annotations

from functools import partial, reduce
from operator import or_

from chroma_lint.engine import libraries, originals, strings
from chroma_lint.engine.containers import OTHERS, Table
from chroma_lint.engine.footprint import Kind
from chroma_lint.engine.forgetting import added_by_a_skipped_call
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.keepers import Keeper, kept, kept_with_base
from chroma_lint.engine.later_uses import may_keep, may_read
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.source import CONSTRUCTORS
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Choice,
    Const,
    Function,
    Module,
    Native,
    Obj,
    Unknown,
    Value,
    string,
)
from chroma_lint.python.index.rows import row_methods
from chroma_lint.python.semantics import binding, library_bases, wrapping
from chroma_lint.python.semantics.closure_cells import cells_of
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    KEEPER,
    PAYLOAD,
    VIRTUAL,
    AttributeTable,
    Class,
    ClassScope,
    Descriptor,
    External,
    Instance,
    Modelled,
    Super,
    unwrap,
)

_OF_EXCEPTIONS = ("__cause__", "__context__", "__traceback__", "code", "errno", "filename", "msg", "name", "strerror")
_MAY_BIND = (Function, Native, Descriptor, Instance)
_STRING_METHODS = frozenset({"startswith", "endswith", "lower", "upper", "casefold", "strip", "lstrip", "rstrip"})


def lookup(py: Python, target: Value, name: str) -> Value:
    """The attribute, which may be, or include, MISSING."""
    if type(target) is Instance:
        if target.cls.intercepts_reads:
            return _ask(py, bind(py, target.cls.find("__getattribute__"), target, target.cls), name)
        if target.cls.own("__getattr__") is not MISSING and is_computed(target, name):
            found = py.unless_raised(partial(plain_lookup, py, target, name), "AttributeError")
        else:
            found = plain_lookup(py, target, name)
        return (
            or_else(found, partial(_instance_fallback, py, target, name))
            if found.is_open or found is MISSING
            else found
        )
    if isinstance(target, Module):
        return or_else(target.slots.get(name, MISSING), partial(_module_fallback, py, target, name))
    if type(target) is External:
        return py.library.attribute(target, name)
    if type(target) is Unknown:
        return _of_unknown(py, target, name)
    if type(target) is Class:
        return _of_class(py, target, name)
    if isinstance(target, Modelled):
        return target.attribute(py, name)
    if type(target) is Super:
        return _of_super(py, target, name)
    if type(target) is Function:
        return or_else(target.slots.get(name, MISSING), lambda: _function_fallback(py, target, name))
    if type(target) is Bound:
        special = {"__self__": target.receiver, "__func__": target.function, "__call__": target}
        return special.get(name) or lookup(py, target.function, name)
    if type(target) is Descriptor and name in target.slots:
        return target.slots[name]
    if type(target) is Native and name == "__call__":
        return target
    if type(target) is Native and name in ("__name__", "__qualname__"):
        return Const(target.name)
    if type(target) is Native and target.resource is not None and target.resource.is_resource and name[:2] != "__":
        # Its model took one of the library's objects for a method.
        return libraries.holding(py.it, py.it.unknown(f"it is the {name} of {target.name}"), target.resource)
    if name in ("isdigit", "isdecimal", "isnumeric"):
        # Code that asks this of the flag takes only a number for "on".
        py.process.note_comparison(target, [Const("1")], equal=False)
    cls = py.builtins.class_of(target)
    if not hasattr(str, name) and (container := strings.as_a_container(target)) is not target:
        return lookup(py, container, name)
    if target is py.process.environment and name == "_data":
        py.it.outside.forget_environment(raw := py.it.unknown("code gets at the variables' own table", doubtful=True))
        return raw
    if target is py.process.environment and name[:2] != "__":
        return or_else(patches_of(py, target).slots.get(name, MISSING), lambda: bind(py, cls.find(name), target, cls))
    return cls if name == "__class__" else bind(py, cls.find(name), target, cls)


def patches_of(py: Python, target: Obj) -> Obj:
    """What holds its attributes. The slots of `os.environ` are the variables."""
    return py.library.external("os._Environ") if target is py.process.environment else target


def find(py: Python, target: Value, name: str) -> Value:
    """Like `lookup`, but a property that raises AttributeError counts as absent, as it does for `hasattr`."""
    if type(target) is Instance and is_computed(target, name):
        return py.unless_raised(partial(lookup, py, target, name), "AttributeError")
    if isinstance(target, Modelled) and target.may_lack(py, name):
        doubt = Cause(f"the mock's spec may have no {name}", py.it.place())
        return join([lookup(py, target, name), MISSING], doubt)
    return lookup(py, target, name)


def is_computed(target: Instance, name: str) -> bool:
    """Whether reading the attribute runs a getter of the project's."""
    declared = target.cls.find(name)
    getter = declared.slots.get("fget") if type(declared) is Descriptor else None
    getter = declared.cls.own("__get__") if type(declared) is Instance else getter
    return type(getter) is Function and not getter.closure.module.is_model


def plain_lookup(py: Python, target: Instance, name: str) -> Value:
    """What `object.__getattribute__` finds."""
    declared = target.cls.find(name)
    own = target.slots.get(name, MISSING)
    if "__dict__" in target.slots and name != "__dict__" and (shared := shared_namespace(target)) is not None:
        own = shared.get(py.it, Const(name))
    if own is not MISSING and (declared is MISSING or not is_data_descriptor(declared)):
        return or_else(own, partial(bind, py, declared, target, target.cls)) if own.is_open else own
    if declared is MISSING:
        if name in ("__class__", "__dict__"):
            return target.cls if name == "__class__" else AttributeTable(target)
        inner = unwrap(target)
        return inner.slots.get(name, MISSING) if isinstance(inner, (Descriptor, Module)) else MISSING
    if type(declared) is Native and target.cls.foreign and PAYLOAD not in target.slots:
        return MISSING
    return bind(py, declared, target, target.cls)


def shared_namespace(target: Instance) -> Table | None:
    """The dict that was assigned to `__dict__`."""
    shared = unwrap(target.slots["__dict__"]) if "__dict__" in target.slots else None
    return shared if isinstance(shared, Table) else None


def bind(py: Python, declared: Value, instance: Value | None, cls: Class) -> Value:
    """A class's attribute as it reads on an instance, or on the class itself."""
    if type(declared) is Function and KEEPER in dict.keys(declared.slots):
        wrapping.note_read(py, Bound(declared, instance or cls), declared)
    if type(declared) is Function or type(declared) is Native:
        return declared if instance is None else Bound(declared, instance)
    if type(declared) is Descriptor:
        if declared.kind == "property":
            return declared if instance is None else py.it.apply(declared.slots["fget"], instance)
        function = declared.slots["__func__"]
        return Bound(function, cls) if declared.kind == "classmethod" else function
    if type(declared) is Instance and (getter := declared.cls.own("__get__")) is not MISSING:
        return py.it.apply(getter, declared, NONE if instance is None else instance, cls)
    if type(declared) is Choice and any(isinstance(each, _MAY_BIND) for each in declared.options):
        return py.it.each(declared, lambda option: bind(py, option, instance, cls))
    if type(declared) is Unknown and instance is not None:
        libraries.note_use(py.it, declared, "__get__")
        may_keep(py.it, declared, [instance])  # It may be a method or a property.
    is_property = type(declared) is Instance and type(unwrap(declared)) is Descriptor
    return bind(py, unwrap(declared), instance, cls) if is_property else declared


def is_data_descriptor(declared: Value) -> bool:
    if type(declared) is Descriptor:
        return declared.kind == "property"
    return type(declared) is Instance and (
        declared.cls.own("__set__") is not MISSING or declared.cls.own("__delete__") is not MISSING
    )


def is_stored_elsewhere(target: Instance, name: str) -> bool:
    """Whether assigning the attribute does something other than fill the instance's own slot."""
    is_hooked = target.cls.own("__setattr__") is not MISSING or "__dict__" in target.slots
    return is_hooked or is_data_descriptor(target.cls.find(name))


def _ask(py: Python, hook: Value, name: str) -> Value:
    """Calls a `__getattr__`, and gives MISSING where it raises AttributeError."""
    return py.unless_raised(lambda: py.it.apply(hook, Const(name)), "AttributeError")


def _instance_fallback(py: Python, target: Instance, name: str) -> Value:
    hook = target.cls.own("__getattr__")
    if hook is not MISSING:
        return _ask(py, bind(py, hook, target, target.cls), name)
    if name in _OF_EXCEPTIONS and py.builtins.cls("BaseException") in target.cls.mro:
        is_another = name in ("__cause__", "__context__")
        described = py.it.unknown("it describes an error", lost=is_another)
        return originals.may_be(described, [target, py.it.entry.raised] if is_another else [target])
    if (added := added_by_a_skipped_call(py.it, target, name)) is not MISSING:
        return added
    if OTHERS in target.slots:
        return join([MISSING, fresh(target.slots[OTHERS])], doubt_of(target.slots[OTHERS]))
    if not target.cls.foreign:
        return MISSING
    library_bases.note_read(py, target, name)
    return _inherited_from_library(py, target, target.cls, name)


def _inherited_from_library(py: Python, receiver: Value, cls: Class, name: str) -> Value:
    for base in cls.foreign:
        if isinstance(base, External):
            if f"{base.name}.{name}" in py.library.functions:
                return py.library.external(f"{base.name}.{name}")
            if name == "__init__" and base.name in py.library.functions:
                return base
    if name in py.process.flags:
        return py.process.flag_as_name(name)
    base = cls.foreign[0]
    origin = base.name if isinstance(base, External) else "a class that isn't known"
    keeper = Keeper(owner=receiver if type(receiver) is Instance else None)
    if not name.startswith("__"):
        keeper.slots[receiver.identity()] = receiver
    elif name not in CONSTRUCTORS:
        keeper.slots.update({each.identity(): each for each in kept_with_base(receiver)})
    cause = Cause(f"{name} is inherited from {origin}, which isn't modelled", py.it.place())
    return Unknown(cause, doubtful=True, lost=isinstance(base, Unknown) and base.lost, keeper=keeper)


def _module_fallback(py: Python, module: Module, name: str) -> Value:
    if name == "__dict__":
        return AttributeTable(module)
    if name == "__class__":
        return py.builtins.class_of(module)
    if "__getattr__" in module.slots:
        return _ask(py, module.slots["__getattr__"], name)
    if isinstance(cls := module.slots.get("__class__"), Class):
        if (declared := cls.find(name)) is not MISSING:
            return bind(py, declared, module, cls)
        if (hook := cls.own("__getattr__")) is not MISSING:
            return _ask(py, Bound(hook, module), name)
    return or_else(added_by_a_skipped_call(py.it, module, name), partial(py.imports.missing_attribute, module, name))


def _of_unknown(py: Python, target: Unknown, name: str) -> Value:
    if target.leftovers:
        may_read(py.it, target, None if name == "__dict__" else name)
    if name in _STRING_METHODS:
        return Bound(py.builtins.cls("str").slots[name], target)
    if name in ("f_locals", "f_globals"):
        return py.it.unknown("it belongs to a frame of the stack", doubtful=True, lost=True)
    if target.keeper is not None and target.keeper.slots:
        _note_made_by_library(py, target.keeper, name)
    if target.keeper is not None and (methods := py.process.codebase.shared(row_methods).get(name)):
        cause = Cause(f"a query may have given an object whose {name} is used here", py.it.place())
        py.it.note_gap(
            cause, reduce(or_, (py.it.reach.at(each.path, each.line) for each in methods)) & py.it.reach.sites
        )
    if target.lost and name[:1] != "[" and not libraries.is_accounted_for(py.it, target.cause):
        py.it.note_gap(target.cause, py.it.reach.named(name), is_for_one_name=True)
    if py.it.catchers and not py.it.catchers[-1].frame.module.is_model and py.it.catchers[-1].clauses:
        _note_absence(py)
    fields = target.attributes()

    def make_up() -> Value:
        if name in py.process.flags:
            return py.process.flag_as_name(name)
        # Configuration stays as it is, so a guard on one read holds for the next. Other state may change.
        is_constant = name.isupper() or target.doubt is not None
        return (
            fields.remember(name, target.derived)
            if is_constant
            else originals.may_be(target.derived(), originals.stored_in(py.it, target))
        )

    return or_else(fields.slots.get(name, MISSING), make_up)


def _note_absence(py: Python) -> None:
    """Only where the project's own handler names the error: any attribute of an unknown value may be absent."""
    absent = py.builtins.cls("AttributeError")
    if any(clause.body and clause.catches is absent for clause in py.it.catchers[-1].clauses):
        py.may_fail("AttributeError")


def _note_made_by_library(py: Python, keeper: Obj, name: str) -> None:
    """What comes from a library that was handed a class, as an injector is, may be an instance of it."""
    it = py.it
    libraries.note_read(it, keeper, name)
    for held in kept(keeper):
        if type(held) is Instance and is_computed(held, name) and leads_to(held, it.wanted & it.reach.sites):
            cause = Cause(f"a library may have given back a {held.cls.name}, whose {name} is used here", it.place())
            libraries.may_call(it, [Bound(py.library.value("builtins._reading"), py.tuple(held, Const(name)))], cause)
        if type(held) is Instance and name[:1] == "_" and isinstance(method := held.cls.own(name), Function):
            cause = Cause(f"a library may have given back a {held.cls.name}, whose {name} is used here", it.place())
            it.note_gap(cause, method.targets & it.reach.sites)
        if type(cls := held) is Class and (method := cls.own(name)) is not MISSING and leads_to(cls, it.wanted):
            # The library may have built what it holds too, so the method may call any other by its name.
            used: list[str] = []
            if isinstance(method, Function) and not method.closure.module.is_model:
                used += it.reach.footprint(method.closure.module.path, method.node.line).names(Kind.ATTRIBUTE)
            cause = Cause(f"a library may have made a {cls.name}, whose {name} is used here", it.place())
            it.note_gap(cause, reduce(or_, map(it.reach.named, (name, *used))) & reach_of(cls))


def _of_class(py: Python, cls: Class, name: str) -> Value:
    def fallback() -> Value:
        if name in ("__name__", "__qualname__"):
            return Const(cls.name)
        if name == "__doc__":
            return py.data()
        if name == "__dict__":
            return AttributeTable(cls)
        if name in ("__mro__", "__bases__"):
            return py.tuple(*(cls.mro if name == "__mro__" else cls.bases))
        if name == "__base__":
            return cls.bases[0] if cls.bases else NONE
        metaclass = py.builtins.class_of(cls)
        if name == "__class__":
            return metaclass
        if (declared := metaclass.find(name)) is not MISSING:
            return bind(py, declared, cls, metaclass)
        if (hook := metaclass.own("__getattr__")) is not MISSING:
            return _ask(py, Bound(hook, cls), name)
        return _inherited_from_library(py, cls, cls, name) if cls.foreign else added_by_a_skipped_call(py.it, cls, name)

    return or_else(bind(py, cls.find(name), None, cls), fallback)


def _of_super(py: Python, target: Super, name: str) -> Value:
    receiver = target.receiver
    on_class = type(receiver) is Class and target.after in receiver.mro
    cls = receiver if on_class else py.builtins.class_of(receiver)
    assert isinstance(cls, Class)
    if target.after not in cls.mro:
        cls = target.after
    declared = cls.find(name, target.after)
    if cls.foreign and (declared is MISSING or (type(declared) is Native and name == "__init__")):
        return _inherited_from_library(py, receiver, cls, name)
    if name == "__new__":
        return bind(py, declared, None, cls)
    return bind(py, declared, None if on_class else receiver, cls)


def _function_fallback(py: Python, function: Function, name: str) -> Value:
    if name == "__name__":
        return Const(function.node.name)
    if name == "__qualname__":
        owner = f"{function.home.name}." if isinstance(function.home, ClassScope) else ""
        return Const(f"{owner}{'' if function.closure.parent is None else '<locals>.'}{function.node.name}")
    if name == "__module__":
        return Const(function.closure.module.name)
    if name == "__dict__":
        return AttributeTable(function)
    if name == "__globals__":
        return AttributeTable(function.closure.module)
    if name == "__closure__":
        return cells_of(function)
    if name == "__class__":
        return py.builtins.cls("function")
    if name == "__call__":
        return function
    if name == "__get__":
        return Native(name, lambda arguments: Bound(function, arguments.get(0)))
    if name in ("__defaults__", "__kwdefaults__"):
        return binding.declared_defaults(py, function, by_keyword=name == "__kwdefaults__")
    if name == "__annotations__":
        return py.it.apply(py.library.value("typing._annotations_of"), function)
    if name in ("__doc__", "__code__"):
        return py.it.unknown(f"{name} isn't modelled")
    if isinstance(keeper := function.slots.get(KEEPER), Keeper) and not name.startswith(("_", "pytest")):
        return Unknown(Cause(f"a library's decorator adds {name}", py.it.place()), keeper=keeper)
    return added_by_a_skipped_call(py.it, function, name)


def get(py: Python, target: Value, name: str) -> Value:
    found = lookup(py, target, name)
    if found is not MISSING and not (found.is_open and may_be_missing(found)):
        return found
    if found is not MISSING:
        py.may_fail("AttributeError", found)
        return present(found)
    if name in py.process.flags:
        return py.process.flag_as_name(name)
    if name == "__await__":
        # A coroutine has run by now, and its result stands for it.
        return Native(name, lambda _: target)
    if name == "register" and type(target) is Class:
        return Native(name, partial(_register, py, target))
    cls = target.cls if type(target) is Instance else target
    if type(cls) is Class and cls.find(KEEPER) is not MISSING:
        keeper = Keeper()
        keeper.slots[target.identity()] = target
        cause = Cause(f"a decorator that isn't modelled may have added {name}", py.it.place())
        return Unknown(cause, doubtful=True, lost=True, keeper=keeper)
    is_object = isinstance(target, (Instance, Module, Class, Function))
    failed = py.fail("AttributeError", f"the attribute {name} wasn't found", lost=is_object)
    is_an_end = type(cls) is Class and cls.name == "StopIteration"
    return originals.may_be(failed, [py.it.entry.raised if is_an_end else target])


def _register(py: Python, abstract: Class, arguments: Arguments) -> Value:
    """`ABCMeta.register`."""
    for base in abstract.mro[:-1]:
        py.it.heap.write(base, (VIRTUAL, arguments.get(0)), NONE)
    return arguments.get(0)


def get_computed(py: Python, target: Value, name: Value) -> Value:
    """`getattr` with a name that is known only in part: any attribute that fits. It includes MISSING."""
    owners: list[Obj] = [target] if isinstance(target, (Instance, Module, Class)) else []
    cls = target.cls if isinstance(target, Instance) else target
    owners += [base for base in cls.mro if not base.is_builtin] if isinstance(cls, Class) else []
    if target.is_resource:
        return join([MISSING, libraries.holding(py.it, py.data(name).derived(), target)])
    if not owners:
        may_read(py.it, target, None)
        return join([MISSING, target.derived() if isinstance(target, Unknown) else py.data(name)])
    names = dict.fromkeys(key for owner in owners for key in owner.slots if is_spelt(key))
    fitting = [key for key in names if not key.startswith("__") and strings.equals(name, Const(key)) is not FALSE]
    doubt = Cause("the attribute's name is computed", py.it.place(), "Spell the name out, or look it up in a dict.")
    return py.it.each(join([MISSING, *map(Const, fitting)], doubt), lambda key: _lookup_or_missing(py, target, key))


def _lookup_or_missing(py: Python, target: Value, key: Value) -> Value:
    name = string(key)
    return MISSING if name is None else lookup(py, target, name)
