"""Exceptions and context managers."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine import ir
from chroma_lint.engine.exceptions import ANY_ERROR, FAILED_AT, LIBRARY_ERROR, Clause, Context, as_object, guarded
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.libraries import note_use
from chroma_lint.engine.originals import objects_among
from chroma_lint.engine.values import MISSING, NONE, Const, Marker, Obj, Unknown, Value, current, options
from chroma_lint.python.semantics import attributes, classes
from chroma_lint.python.semantics.coroutines import run_any
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, Instance, Modelled
from chroma_lint.python.semantics.wrapping import leave_unknown

_CHAINED = Marker("CHAINED")
_BROAD = ("Exception", "BaseException")
_INTERRUPTIONS = frozenset({"KeyboardInterrupt", "GeneratorExit"})
_NO_ORDINARY_ERRORS = _INTERRUPTIONS | {
    *("ImportError", "ModuleNotFoundError", "SystemExit", "NameError", "StopIteration", "AttributeError")
}


def catches(py: Python, exception: Value, clause: Value) -> bool | None:
    wanted = classes.alternatives(py, clause)
    if not isinstance(exception, (Marker, Unknown)):
        if not isinstance(exception, Instance):
            return None
        answer = classes.is_instance(py, exception, clause)
        # A library's own exception class derives from Exception, whatever else it is.
        return True if answer is None and any(map(_is_broad, wanted)) else answer
    if any(map(_is_broad, wanted)):
        return True
    if isinstance(exception, Unknown) and exception.lost:
        return None
    never = _INTERRUPTIONS if exception is ANY_ERROR else _NO_ORDINARY_ERRORS
    possible = (not isinstance(cls, Class) or (cls.is_builtin and cls.name not in never) for cls in wanted)
    return None if any(possible) else False


def _is_broad(cls: Value) -> bool:
    return isinstance(cls, Class) and cls.is_builtin and cls.name in _BROAD


def is_handled(py: Python, exception: Value, *, by_name: bool) -> bool:
    """Whether an active handler certainly catches it. `by_name` leaves out those that catch everything."""
    for catcher in py.it.catchers:
        for clause in catcher.clauses:
            wanted = classes.alternatives(py, clause.catches or py.builtins.cls("Exception"))
            if any(not (by_name and _is_broad(cls)) and classes.is_instance(py, exception, cls) for cls in wanted):
                return True
    return False


def fail(py: Python, kind: str | Class, reason: str, *, certain: bool, lost: bool) -> Unknown:
    """An operation that fails as far as the analysis can tell.

    Suites pass, so a failure that nothing handles is put down to the analysis, and the path goes on with an unknown
    value. Unless it is `certain`, so does one that only a catch-all would handle.
    """
    if py.it.catchers:
        exception = py.error(kind)
        if is_handled(py, exception, by_name=not certain):
            exception.slots[FAILED_AT] = Const(py.it.place())
            raise Raised(exception)
        py.it.may_raise(LIBRARY_ERROR)
    return py.it.unknown(reason, doubtful=True, lost=lost)


def unless_raised(py: Python, action: Callable[[], Value], kind: str = "Exception") -> Value:
    """The action's result, with MISSING on the paths where it raises that kind of exception."""
    answer = Obj()

    def act() -> None:
        py.it.heap.write(answer, "value", action())

    guarded(py.it, act, [Clause(py.builtins.cls(kind), lambda _: None)])
    return current(answer.slots.get("value", MISSING))


def enter(py: Python, manager: Value) -> Context:
    it = py.it
    is_async = isinstance(it.frame.statement, ir.With) and it.frame.statement.is_async

    def method(option: Value, name: str) -> Value:
        if not isinstance(option, (Instance, Modelled)):
            return MISSING
        # Models define one of the two pairs for both.
        first, second = (f"__a{name}__", f"__{name}__") if is_async else (f"__{name}__", f"__a{name}__")
        found = attributes.lookup(py, option, first)
        return attributes.lookup(py, option, second) if found is MISSING or isinstance(found, Unknown) else found

    def enter_one(option: Value) -> Value:
        may_run([option])
        note_use(it, option, "__enter__")
        found = method(option, "enter")
        if found is MISSING or isinstance(found, Unknown):
            py.note_inherited_use(option, "__enter__")
            return option
        return run_any(py, it.apply(found))

    def leave_one(option: Value, exception: Value | None) -> Value:
        may_run([option])
        found = method(option, "exit")
        if found is MISSING or isinstance(found, Unknown):
            note_use(it, option, "__exit__")
            py.note_inherited_use(option, "__exit__")
            return leave_unknown(py, option, exception)
        if exception is None:
            return run_any(py, it.apply(found, NONE, NONE, NONE))
        error = as_object(it, exception)
        kind = it.apply(py.builtins.cls("type"), error)
        return run_any(py, it.apply(found, kind, error, it.unknown("it is a traceback")))

    declared = manager.slots if isinstance(manager, Instance) else {}
    return Context(
        it.each(manager, enter_one),
        lambda exception: it.each(manager, lambda option: leave_one(option, exception)),
        swallows=declared.get("_model_swallows"),
        expects="_model_expects" in declared,
    )


def with_cause(py: Python, error: Value, cause: Value) -> Value:
    """`raise error from cause`."""
    error = py.it.each(error, lambda option: py.it.apply(option) if isinstance(option, Class) else option)
    chain(py, error, "__cause__", [cause])
    return error


def chain(py: Python, error: Value, attribute: str, others: list[Value]) -> None:
    """Notes what that attribute of an error may lead to."""
    if objects := objects_among(others):
        for instance in (each for each in options(error) if type(each) is Instance and each not in objects):
            py.it.heap.write(instance, (_CHAINED, attribute), py.tuple(*objects))
