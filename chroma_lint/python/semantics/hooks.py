"""Methods of the project's that Python or a library may call, where the analysis never would."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.source import names
from chroma_lint.engine.values import MISSING, Bound, Cause, Function, Value, string
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import names_exception
from chroma_lint.python.semantics.objects import Class, Descriptor, External, Instance

_COMPLETE = names(
    "_abstract _pydantic _pydantic_settings builtins collections contextlib enum functools importlib.abc "
    "multiprocessing threading types typing"
)
"""The models whose classes call all that the real ones would of a subclass."""
_FRAMEWORKS = names(
    "aiohttp apscheduler celery click datetime fastapi fastmcp flask mcp quart starlette typer werkzeug yaml"
)
_COMPARE = (
    "__eq__",
    "__ne__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    "__contains__",
    "__iter__",
    "__len__",
    "__sub__",
)
_CALLED_BY_NAME = "_model_calls"
"""The attribute of a model's class that lists the methods which it lacks, and yet calls when the real one would."""


def note_use_in_annotations(py: Python, cls: Class) -> None:
    """Of an annotation, only the calls are followed. `Box[int]` and `Box | None` may run code too."""
    of_its_type = [cls.metaclass.own(name) for name in ("__getitem__", "__or__", "__ror__")] if cls.metaclass else []
    for hook in (dict.get(cls.slots, "__class_getitem__", MISSING), *of_its_type):
        function = hook.slots["__func__"] if isinstance(hook, Descriptor) else hook
        if isinstance(function, Function) and function.targets & py.it.wanted & py.it.reach.sites:
            may_call(py.it, [Bound(function, cls)], Cause("an annotation may call it", py.it.place()))


def note_error(py: Python, error: Value) -> None:
    """A logger, a traceback or the runner may turn it into text."""
    _may_call_special(py, error, ("__str__", "__repr__"), "the error may be turned into text")


def note_length_hint(py: Python, iterable: Value) -> None:
    _may_call_special(py, iterable, ("__len__", "__length_hint__"), "list() and its like ask for the length first")


def note_key(py: Python, key: Value) -> None:
    _may_call_special(py, key, ("__eq__",), "a dict or a set compares keys that have the same hash")


def note_comparison(py: Python, value: Value) -> None:
    """For an assertion of unittest's that has no model of its own."""
    _may_call_special(py, value, _COMPARE, "an assertion may compare it")


def _may_call_special(py: Python, value: Value, methods: tuple[str, ...], reason: str) -> None:
    for method in map(value.cls.own, methods) if isinstance(value, Instance) else ():
        if leads_to(method, py.it.wanted & py.it.reach.sites):
            may_call(py.it, [Bound(method, value)], Cause(reason, py.it.place()))


def note_extension(py: Python, cls: Class) -> None:
    """A framework's model never runs a class whose base it lacks, although the framework may."""
    for base in (each.name for each in cls.foreign if isinstance(each, External)):
        if base.partition(".")[0] in _FRAMEWORKS and not names_exception(base):
            cause = Cause(f"{cls.name} extends {base}, which isn't modelled", py.it.place())
            py.it.note_gap(cause, reach_of(cls) & py.it.reach.sites)


def note_overrides(py: Python, cls: Class, instance: Value) -> None:
    """A new object's methods that may override the library's. When those are called isn't known."""
    if cls.born < 0 or not _may_have_more_hooks(py, cls):
        return
    for name, method in _unknown_to_the_model(py, cls):
        cause = Cause(f"the library may call {cls.name}.{name}(), which its model doesn't know", py.it.place())
        if targets := reach_of(method) & py.it.reach.sites:
            py.it.note_gap(cause, targets)
        if isinstance(method, Function) and py.is_meant_for_libraries(method):
            may_call(py.it, [Bound(method, instance)], cause)


def _may_have_more_hooks(py: Python, cls: Class) -> bool:
    homes = {string(base.slots["__module__"]) for base in cls.mro if base.born < 0 and "__module__" in base.slots}
    return not homes <= _COMPLETE and "unittest" not in homes and py.builtins.cls("BaseException") not in cls.mro


def _unknown_to_the_model(py: Python, cls: Class) -> Iterator[tuple[str, Value]]:
    """Without the helpers that only the class's other methods name. One that names itself passes the call up."""
    members = (each for base in reversed(cls.mro) if base.born >= 0 for each in base.slots.items())
    own = {name: value for name, value in members if type(name) is str and isinstance(value, (Function, Descriptor))}
    named = {name: _attributes_named_by(py, value) for name, value in own.items()}
    helpers = {each for name, attributes in named.items() for each in attributes if each != name}
    listed = (string(cls.find(_CALLED_BY_NAME)) or "").split()
    for name, method in own.items():
        is_marked = isinstance(method, Function) and any(str(key).startswith("_model") for key in method.slots)
        is_modelled = name[:2] == "__" or name in listed or is_marked
        is_modelled = is_modelled or any(base.born < 0 and name in base.slots for base in cls.mro)
        if not is_modelled and (name not in helpers or name in named[name]):
            yield name, method


def _attributes_named_by(py: Python, member: Function | Descriptor) -> set[str]:
    functions = [member] if isinstance(member, Function) else member.slots.values()
    ours = [each for each in functions if isinstance(each, Function) and not each.closure.module.is_model]
    for function in ours:
        function.note_text()
    found = (facts for each in ours for facts in py.it.reach.facts_around(each.closure.module.path, each.node.line))
    return {name for facts in found for name in facts.attributes}
