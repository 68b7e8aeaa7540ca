"""Making classes and instances, and telling what is an instance of what."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.expressions import evaluate_arguments
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Choice,
    Const,
    Function,
    Marker,
    Native,
    Scope,
    Unknown,
    Value,
    is_none,
    options,
    string,
)
from chroma_lint.python.semantics import attributes, hooks, library_bases, singletons
from chroma_lint.python.semantics.binding import keyword_table
from chroma_lint.python.semantics.dropping import note_finaliser
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import (
    PAYLOAD,
    PROTOCOL,
    SPEC,
    SUBCLASS,
    VIRTUAL,
    AttributeTable,
    BytesOrigin,
    Class,
    ClassScope,
    Descriptor,
    External,
    Instance,
    Modelled,
    Subscripted,
)

ADOPT_CLASS = "_model.adopt_class"
"""The model that sees each class with a library's base as it is made."""
_SCOPE = Marker("SCOPE")
_INERT_BASES = ("typing.", "typing_extensions.", "abc.", "collections.abc.")
_IMPLICIT_KINDS = {"__new__": "staticmethod", "__init_subclass__": "classmethod", "__class_getitem__": "classmethod"}
_COMPOUND = (Seq, Subscripted, Choice)
_IMPLEMENTATIONS = {
    "Mapping": "collections._Mapping",
    "MutableMapping": "collections._MutableMapping",
    **{name: f"_abstract.{name}" for name in ("Iterator", "Sequence", "MutableSequence", "Set", "MutableSet")},
    "Dict": "builtins.dict",
    "List": "builtins.list",
}
_DEFINING_METHODS = {
    "Mapping": "keys",
    "MutableMapping": "setdefault",
    "Iterable": "__iter__",
    "Iterator": "__next__",
    "Sized": "__len__",
    "Container": "__contains__",
    "Collection": "__len__ __iter__ __contains__",
    "Callable": "__call__",
}
_SEQUENCES = ("str", "bytes", "list", "tuple")
_ABSTRACT_TYPES = {
    "Mapping": ("dict",),
    "MutableMapping": ("dict",),
    "Dict": ("dict",),
    "List": ("list",),
    "Sequence": _SEQUENCES,
    "MutableSequence": ("list",),
    "Set": ("set", "frozenset", "keys"),
    "MutableSet": ("set",),
    "Generator": ("generator",),
    "Iterable": (*_SEQUENCES, "dict", "set"),
    "Collection": (*_SEQUENCES, "dict", "set"),
    "Sized": (*_SEQUENCES, "dict", "set"),
    "Callable": ("function", "type"),
    "Number": ("int", "float"),
    "Real": ("int", "float"),
    "Integral": ("int",),
}


def closure_of(scope: Scope) -> Scope:
    while type(scope) is ClassScope and scope.parent is not None:
        scope = scope.parent
    return scope


def make_class(py: Python, node: ir.Class) -> Value:
    header = evaluate_arguments(py.it, node.bases)
    for index, base in enumerate(header.positional):
        own = list(filter(_is_projects, base.options)) if type(base) is Choice else []
        if own and (len(own) == len(options(base)) or reach_of(*own) & py.it.reach.sites):
            return py.it.each(base, partial(_define_with_base, py, node, header, index))
    return _define(py, node, header)


def _define_with_base(py: Python, node: ir.Class, header: Arguments, index: int, base: Value) -> Value:
    return _define(
        py, node, header.with_positional([*header.positional[:index], base, *header.positional[index + 1 :]])
    )


def _define(py: Python, node: ir.Class, header: Arguments) -> Value:
    it = py.it
    scope = ClassScope(closure_of(it.frame.scope), node.name)
    scope.slots["__module__"] = Const(it.frame.module.name)
    frame = Frame(scope, it.frame.function, it.frame.caller, len(it.heap.trail))
    activate(it, frame, node.body)
    members = {name: value for key, value in AttributeTable(scope).entries() if (name := string(key))}
    namespace = keyword_table({scope.mangle(name): value for name, value in members.items()})
    namespace.slots[_SCOPE] = scope
    bases = [_as_base(py, entry) for base in header.positional for entry in _mro_entries(py, base, header)]
    keywords = dict(header.keywords)
    metaclass = keywords.pop("metaclass", None) or metaclass_of(bases)
    if isinstance(metaclass, Function) or (isinstance(metaclass, Class) and not metaclass.is_builtin):
        if isinstance(metaclass, Class) and metaclass.own("__prepare__") is not MISSING:
            prepare = attributes.get(py, metaclass, "__prepare__")
            it.call(prepare, Arguments([Const(node.name), py.tuple(*bases)], keywords))
        return it.call(metaclass, Arguments([Const(node.name), py.tuple(*bases), namespace], keywords))
    if isinstance(metaclass, External) and not is_standard(metaclass.name):
        # It may add to the class what a base may.
        cls = build_class(py, node.name, [*bases, metaclass], namespace, None, keywords)
        library_bases.note_metaclass(py, cls, metaclass)
        return cls
    return build_class(py, node.name, bases, namespace, None, keywords)


def metaclass_of(bases: Iterable[Value]) -> Class | None:
    inherited = (base.metaclass for base in bases if isinstance(base, Class) and base.metaclass)
    return max(inherited, key=lambda each: len(each.mro), default=None)


def _mro_entries(py: Python, base: Value, header: Arguments) -> Sequence[Value]:
    hook = py.special(base, "__mro_entries__") if isinstance(base, Instance) else None
    return [base] if hook is None else py.it.iterate(py.it.apply(hook, py.tuple(*header.positional))).all()


def _as_base(py: Python, base: Value) -> Value:
    """Of several possible bases, as after a guarded import, the one that says most."""
    candidates = [option.origin if isinstance(option, Subscripted) else option for option in options(base)]
    best = max(candidates, key=lambda each: (isinstance(each, External), _is_projects(each), isinstance(each, Class)))
    if isinstance(best, External) and best.name.startswith(_INERT_BASES):
        implementation = _IMPLEMENTATIONS.get(best.name.rpartition(".")[2])
        return best if implementation is None else py.library.value(implementation)
    return best


def build_class(
    py: Python, name: str, bases: Sequence[Value], namespace: Value, metaclass: Class | None, keywords: dict[str, Value]
) -> Class:
    it = py.it
    known = tuple(base for base in bases if isinstance(base, Class))
    cls = Class(name, known or (py.builtins.cls("object"),))
    cls.metaclass = metaclass or cls.metaclass
    cls.foreign += tuple(
        base
        for base in bases
        if not isinstance(base, Class) and not (isinstance(base, External) and base.name.startswith(_INERT_BASES))
    )
    if isinstance(namespace, Table):
        for key, value in namespace.entries():
            if (member := string(key)) is not None:
                kind = _IMPLICIT_KINDS.get(member) if isinstance(value, Function) else None
                cls.slots[member] = Descriptor(kind, value) if kind else value
        if isinstance(scope := namespace.slots.get(_SCOPE), ClassScope):
            scope.cls = cls
    if any(isinstance(base, External) and base.name.endswith(".Protocol") for base in bases):
        cls.slots[PROTOCOL] = NONE
    if cls.foreign and (adopt := py.library.functions.get(ADOPT_CLASS)):
        adopt(py, Arguments([cls]))
    members = {key: held for base in reversed(cls.mro[:-1]) for key, held in dict.items(base.slots)}
    cls.is_abstract = any(map(_is_abstract, members.values()))
    cls.intercepts_reads = cls.own("__getattribute__") is not MISSING
    for slot, value in list(cls.slots.items()):
        if isinstance(value, Instance) and (hook := value.cls.own("__set_name__")) is not MISSING:
            it.apply(hook, value, cls, Const(slot))
    for base in cls.bases:
        if not base.is_builtin and base.born >= 0:
            it.heap.write(base, (SUBCLASS, cls), cls)
    hooks.note_use_in_annotations(py, cls)
    hooks.note_extension(py, cls)
    library_bases.note_definition(py, cls, keywords.values())
    hook = cls.find("__init_subclass__", cls)
    if isinstance(hook, Descriptor) and not isinstance(hook.slots.get("__func__"), Native):
        it.call(attributes.bind(py, hook, None, cls), Arguments([], keywords))
    return cls


def call_class(py: Python, cls: Class, arguments: Arguments) -> Value:
    if cls.construct is not None:
        return cls.construct(py, arguments)
    if cls.metaclass is not None and (hook := cls.metaclass.own("__call__")) is not MISSING:
        return py.it.call(Bound(hook, cls), arguments)
    return singletons.perhaps_the_first(py, cls, arguments, instantiate(py, cls, arguments))


def instantiate(py: Python, cls: Class, arguments: Arguments) -> Value:
    it = py.it
    if it.catchers and cls.is_abstract:
        py.may_fail("TypeError")
    made = it.call(attributes.bind(py, cls.find("__new__"), None, cls), arguments.after(cls))

    def initialise(instance: Value) -> None:
        if isinstance(instance, (Instance, Class)) and cls in (actual := py.builtins.class_of(instance)).mro:
            declared = actual.find("__init__")
            is_plain = isinstance(instance, Instance) and PAYLOAD not in instance.slots
            if isinstance(declared, Native) and actual.foreign and is_plain:
                # A library's base class usually keeps its keyword arguments as attributes.
                for name, value in arguments.keywords.items():
                    it.heap.write(instance, name, value)
                it.call(attributes.lookup(py, instance, "__init__"), arguments)
            else:
                it.call(attributes.bind(py, declared, instance, actual), arguments)

    it.for_each(made, initialise)
    hooks.note_overrides(py, cls, made)
    library_bases.note_creation(py, cls, made)
    if (finaliser := py.special(made, "__del__")) is not None:
        if leads_to(cls.own("__del__"), it.wanted):
            py.install([finaliser], Cause("it is called when the object is collected", it.place()))
        note_finaliser(it, finaliser)
    return made


def _is_abstract(member: Value) -> bool:
    functions = dict.values(member.slots) if isinstance(member, Descriptor) else [member]
    return any(isinstance(each, Function) and "__isabstractmethod__" in dict.keys(each.slots) for each in functions)


def allocate(py: Python, arguments: Arguments) -> Value:
    """`object.__new__`, and that of the built-in types that can be subclassed."""
    cls = arguments.get(0)
    if not isinstance(cls, Class):
        return py.it.unknown("its class isn't known", doubtful=True, lost=True)
    instance = Instance(cls)
    base = next((base for base in cls.mro if base.is_builtin and base.construct is not None), None)
    if py.builtins.cls("BaseException") in cls.mro:
        instance.slots["args"] = py.tuple(*arguments.positional[1:])
        py.it.entry.raised.add([instance])
    elif base is not None and base.construct is not None:
        is_mutable = base.name in ("dict", "list", "set")
        instance.slots[PAYLOAD] = base.construct(py, Arguments([] if is_mutable else arguments.positional[1:2]))
    return instance


def is_instance(py: Python, value: Value, wanted: Value) -> bool | None:
    """`value` is no Choice."""
    if isinstance(wanted, _COMPOUND):
        return _for_alternatives(py, partial(_is_instance, py, value), wanted)
    return _is_instance(py, value, wanted)


def _for_alternatives(py: Python, check: Callable[[Value], bool | None], wanted: Value) -> bool | None:
    """Any class of a tuple will do, but all the options of a Choice must agree."""
    answers = {_any(map(check, alternatives(py, option))) for option in options(wanted)}
    return answers.pop() if len(answers) == 1 else None


def _is_instance(py: Python, value: Value, wanted: Value) -> bool | None:
    if isinstance(value, Unknown):
        if _is_projects(wanted) and py.it.frame.module.is_model and _is_private(wanted):
            return False
        is_mere_data = not value.lost and value.doubt is None and value.keeper is None
        return False if is_mere_data and _is_projects(wanted) else None
    if isinstance(value, External):
        if value.is_imported:
            return wanted in py.builtins.cls("module").mro
        return False if _is_projects(wanted) or _is_mock_type(wanted) else None
    if isinstance(value, Modelled):
        return _is_modelled_instance(py, value, wanted)
    if isinstance(value, Const) and isinstance(value.origin, BytesOrigin):
        return is_subclass(py, py.builtins.cls("bytes"), wanted)
    if isinstance(wanted, Function) and wanted is py.library.value("types.MethodType"):
        return isinstance(value, Bound)
    cls = py.builtins.class_of(value)
    answer = is_subclass(py, cls, wanted)
    poses = answer is False and isinstance(value, Instance) and value.cls.own("__class__") is not MISSING
    return None if poses else answer


def _is_modelled_instance(py: Python, value: Modelled, wanted: Value) -> bool | None:
    if isinstance(wanted, External) and wanted.name in value.type_names:
        return True
    if (spec := value.slots.get(SPEC)) is not None and is_subclass(py, spec, wanted):
        return True
    if isinstance(wanted, External):
        return None if wanted.name.startswith(value.maybe_types) else False
    return wanted is py.builtins.cls("object") if isinstance(wanted, Class) else None


def is_subclass(py: Python, cls: Value, wanted: Value) -> bool | None:
    if isinstance(wanted, _COMPOUND):
        return _for_alternatives(py, partial(is_subclass, py, cls), wanted)
    if not isinstance(cls, Class):
        return True if cls is wanted else False if isinstance(cls, External) and _is_projects(wanted) else None
    if isinstance(wanted, Class):
        is_registered = any((VIRTUAL, base) in wanted.slots for base in cls.mro)
        may_be = cls.foreign and wanted.name != "str" if wanted.is_builtin else _has_subclass_hook(wanted)
        return wanted in cls.mro or is_registered or (None if may_be else False)
    if not isinstance(wanted, External):
        return None
    if wanted in cls.foreign:
        return True
    may_be_protocol = py.library.models.is_unknown(wanted.name.partition(".")[0])  # or an alias of a built-in class
    if may_be_protocol or any(VIRTUAL in base.slots for base in cls.mro if base.born >= 0):
        return None
    if wanted.name.startswith((*_INERT_BASES, "numbers.")):
        return _is_abstract_subclass(cls, wanted.name.rpartition(".")[2])
    if wanted.name == "os.PathLike" and cls.own("__fspath__") is not MISSING:
        return True
    is_alias = wanted.name.rpartition(".")[2].endswith(("_type", "_types"))  # as in six
    return None if cls.foreign or is_alias else _by_its_models(py, cls, wanted.name)


def _has_subclass_hook(cls: Class) -> bool:
    return isinstance(cls.own("__subclasshook__"), Descriptor)


def _by_its_models(py: Python, cls: Class, wanted: str) -> bool | None:
    """A model leaves out the bases of the real class, so that it may derive from any other class of its library."""
    package = wanted.partition(".")[0]
    homes = {
        string(base.slots.get("__module__", MISSING)) or "" for base in cls.mro if not base.is_builtin and base.born < 0
    }
    if "io" in homes and wanted in ("io.IOBase", "_io._IOBase"):
        return True
    is_third_party = package in py.library.packages and not is_standard(package)
    may_be = any(home.partition(".")[0] == package or (home.startswith("_") and is_third_party) for home in homes)
    return None if may_be else False


def _is_abstract_subclass(cls: Class, name: str) -> bool | None:
    if any(base.is_builtin and base.name in _ABSTRACT_TYPES.get(name, ()) for base in cls.mro):
        return True
    if name in _DEFINING_METHODS and not cls.foreign:
        return all(cls.find(method) is not MISSING for method in _DEFINING_METHODS[name].split())
    if name in _IMPLEMENTATIONS and any(base.name == name and base.born < 0 for base in cls.mro):
        return True
    return False if not cls.foreign and name in _ABSTRACT_TYPES else None


def alternatives(py: Python, wanted: Value) -> list[Value]:
    """The classes that a tuple or a union stands for, at any depth."""
    found, pending, seen = [], [wanted], {wanted}
    for value in pending:
        inner: Sequence[Value] = ()
        if isinstance(value, Seq):
            inner = value.items.all()
        elif isinstance(value, Subscripted):
            inner = [value.slots["__args__"] if isinstance(value.origin, Const) else value.origin]
        elif type(value) is Choice:
            inner = options(value)
        else:
            found.append(py.builtins.cls("NoneType") if is_none(value) else value)
        pending += [each for each in dict.fromkeys(inner) if each not in seen]
        seen.update(inner)
    return found


def _any(answers: Iterable[bool | None]) -> bool | None:
    found = list(answers)
    return True if True in found else None if None in found else False


def _is_projects(cls: Value) -> bool:
    return isinstance(cls, Class) and not cls.is_builtin


def _is_private(cls: Value) -> bool:
    return isinstance(cls, Class) and cls.name.startswith("_")


def _is_mock_type(cls: Value) -> bool:
    return isinstance(cls, External) and cls.name.startswith("unittest.mock.")
