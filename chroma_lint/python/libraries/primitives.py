"""`_model`, the primitives that source models are built on."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from chroma_lint.engine import ir, libraries
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import DEAD, Frame, Jump, Raised, fork
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import join, join_paths, or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.keepers import callbacks_in, within
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.narrowing import decide, either, lift
from chroma_lint.engine.originals import may_be
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Native,
    Obj,
    Text,
    Unknown,
    Value,
    is_none,
    options,
    string,
)
from chroma_lint.engine.walking import UNDOES_A_PATCH
from chroma_lint.python.libraries.paths import fspath
from chroma_lint.python.semantics import attributes, handed_names, hooks, named_code, written_code
from chroma_lint.python.semantics.assigning import is_module_table
from chroma_lint.python.semantics.builtins.functions import is_lazy
from chroma_lint.python.semantics.finder import declared_entry_points
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.laziness import wake_if_lazy
from chroma_lint.python.semantics.objects import Class, External, Instance, Model, unwrap
from chroma_lint.python.syntax.loader_calls import module_of_filter
from chroma_lint.system import files, machine
from chroma_lint.system.ambient import AMBIENT
from chroma_lint.system.environment import Environment


def _unknown(py: Python, arguments: Arguments) -> Value:
    """`unknown(reason, doubtful=False, truth=None, lost=False)`."""
    doubtful = bool(py.it.truth(arguments.get(1, "doubtful", FALSE)))
    truth = arguments.get(2, "truth", NONE)
    known = truth.value if isinstance(truth, Const) and isinstance(truth.value, bool) else None
    lost = bool(py.it.truth(arguments.get(3, "lost", FALSE)))
    return py.it.unknown(string(arguments.get(0)) or "it isn't modelled", doubtful=doubtful, truth=known, lost=lost)


def _an_exception(py: Python, arguments: Arguments) -> Value:
    """`an_exception(reason)`: any of those that the running test raises."""
    return may_be(py.it.unknown(string(arguments.get(0)) or "", lost=True), [py.it.entry.raised])


def _a_record(py: Python, arguments: Arguments) -> Value:
    """`a_record(reason)`: it may hold anything that the running test logs or warns of."""
    return may_be(py.it.unknown(string(arguments.get(0)) or ""), [py.it.entry.recorded])


def _load_category(py: Python, arguments: Arguments) -> Value:
    """`load_category(filter)`: imports the module of a warning's class, if it is the project's."""
    for name in filter(None, (module_of_filter(string(each) or "") for each in options(arguments.get(0)))):
        if py.imports.locate_runnable(name, as_main=False) is not None:
            py.imports.load(name)
    return NONE


def _perhaps(py: Python, arguments: Arguments) -> Value:
    """`perhaps(reason)`: false on a path that surely exists, and true on one that is in doubt."""
    doubt = Cause(string(arguments.get(0)) or "", py.it.place())
    return join_paths([(FALSE, None), (TRUE, doubt)], None, doubt.place)


def _is_known(py: Python, arguments: Arguments) -> Value:
    """Whether nothing about the value itself is unknown."""
    return lift(py.it, lambda value: decide(not isinstance(value, (Unknown, Text, External))), arguments.get(0))


def _defines(py: Python, arguments: Arguments) -> Value:
    """`defines(value, name)`: whether the value's class has that method written in Python."""
    name = string(arguments.get(1)) or ""
    return lift(
        py.it, lambda each: decide(type(each) is Instance and each.cls.own(name) is not MISSING), arguments.get(0)
    )


def _stored(py: Python, arguments: Arguments) -> Value:
    """`stored(holder, name)`: the function that a module or class of the project's has there, or None. No code runs."""
    holder, name = arguments.get(0), string(arguments.get(1)) or ""
    holder = holder.cls if isinstance(holder, Instance) else holder
    with journal.only_looking():
        found = holder.find(name) if isinstance(holder, Class) else getattr(holder, "slots", {}).get(name)
    return found if isinstance(found, Function) else NONE


def _is_iterator(py: Python, value: Value) -> bool:
    is_listed = isinstance(value, Seq) and value.kind == "iterator" and value.items.rest is None
    return is_listed or isinstance(value, Generator) or py.special(value, "__next__") is not None


def _never_empty(py: Python, arguments: Arguments) -> Value:
    return lift(py.it, lambda value: value.derived(True) if isinstance(value, Unknown) else value, arguments.get(0))


def _action(run: Callable[[], object]) -> Native:
    def call(_: Arguments) -> Value:
        run()
        return NONE

    return Native(UNDOES_A_PATCH, call)


def _save_attribute(py: Python, arguments: Arguments) -> Value:
    """Gives a function that puts an attribute back as it is now. No attribute of None can be patched."""
    is_one_of_several = len(options(arguments.get(0))) > 1

    def save(target: Value) -> Value:
        if is_none(target) and is_one_of_several:  # As after an optional import that failed.
            raise Raised(py.error("AttributeError"))
        name = string(arguments.get(1))
        holder = target.attributes() if isinstance(target, Unknown) else target
        if name is None or not isinstance(holder, Obj):
            return _action(lambda: None)
        wake_if_lazy(py, target, name)
        holder = attributes.patches_of(py, holder)
        is_elsewhere = isinstance(target, Instance) and attributes.is_stored_elsewhere(target, name)
        if name not in holder.slots and (is_elsewhere or is_module_table(target, name)):
            return _action(partial(py.it.set_attribute, target, name, attributes.lookup(py, target, name)))
        return _action(partial(py.it.heap.write, holder, name, holder.slots.get(name, MISSING)))

    with journal.only_looking():  # What a test puts back unseen, it doesn't depend on.
        return py.it.each(arguments.get(0), save)


def _save_items(py: Python, arguments: Arguments) -> Value:
    """Gives a function that puts a mapping back as it is now: one key of it, or all."""

    def save(target: Value) -> Value:
        table, key = unwrap(target), arguments.get(1)
        if not isinstance(table, Table):
            return _action(lambda: None)
        if (name := string(key)) is not None and type(table).restore is Table.restore:
            return _action(partial(py.it.heap.write, table, name, table.slots.get(name, MISSING)))
        return _action(partial(table.restore, py.it, table.copy()))

    with journal.only_looking():
        return py.it.each(arguments.get(0), save)


def _save_deleted(py: Python, arguments: Arguments) -> Value:
    """For `monkeypatch.delitem`. It has nothing to undo if the key was absent, so what is stored next stays."""
    table, name = unwrap(arguments.get(0)), string(arguments.get(1))
    if not isinstance(table, Table) or name is None or type(table).restore is not Table.restore:
        return _save_items(py, arguments)
    is_unset = table.is_unset if isinstance(table, Environment) else lambda value: value is MISSING
    old = dict.get(table.slots, name, MISSING)

    def undo() -> None:
        stays = options(dict.get(table.slots, name, MISSING)) if any(map(is_unset, options(old))) else ()
        py.it.heap.write(table, name, join([old, *(each for each in stays if not is_unset(each))]))

    return _action(undo)


def _resolve(py: Python, arguments: Arguments) -> Value:
    """The object that a dotted name means, importing as much of it as is a module."""

    def resolve(dotted: Value) -> Value:
        known = string(unwrap(dotted))
        return py.imports.load_computed(dotted) if known is None else named_code.resolve(py, known)

    return py.it.each(arguments.get(0), resolve)


def _entry_points(py: Python, arguments: Arguments) -> Value:
    """The name, target and group of each that the project declares, and whether an inner package does."""
    declared = py.process.codebase.shared(declared_entry_points)
    return from_host([(entry.name, entry.target, entry.group, "/" in entry.manifest) for entry in declared])


def _apart(py: Python, arguments: Arguments) -> Value:
    """Calls a function in a copy of the process: what it writes is undone, and what it raises is dropped."""

    def run() -> Jump:
        with suppress(Raised):
            py.it.apply(arguments.get(0))
        return DEAD

    catchers, py.it.catchers = py.it.catchers, []
    try:
        fork(py.it, [run, lambda: None])
    finally:
        py.it.catchers = catchers
    return NONE


def _parameters(py: Python, arguments: Arguments) -> Value:
    """A function's parameters as tuples: name, kind, whether it has a default, the default, the annotation."""
    function, skipped = underlying_function(py, arguments.get(0))
    if function is None:
        return Seq("list", Items())
    found = []
    for parameter in function.node.parameters[skipped:]:
        name, kind, default = Const(parameter.name), Const(parameter.kind), function.defaults.get(parameter.name)
        annotation = _annotation(py, function, parameter.annotation)
        found.append(py.tuple(name, kind, Const(default is not None), default or NONE, annotation))
    return py.list(*found)


def _return_annotation(py: Python, arguments: Arguments) -> Value:
    function, _ = underlying_function(py, arguments.get(0))
    return NONE if function is None else _annotation(py, function, function.node.returns)


def _annotation(py: Python, function: Function, node: ir.Expression | None) -> Value:
    if node is None:
        return NONE
    it = py.it
    outer, it.frame = it.frame, Frame(function.closure, function, it.frame, len(it.heap.trail))
    try:
        with it.detached():
            return it.evaluate(node)
    finally:
        it.frame = outer


def _memo(py: Python, arguments: Arguments) -> Value:
    """An empty dict for a function's results."""
    table, function = Table(), arguments.get(0)
    table.is_memo = type(function) is Function and not function.node.parameters
    return table


def _has_signature(py: Python, arguments: Arguments) -> Value:
    """Whether it is the project's own: a model's signature is only roughly that of the real function."""
    function, _ = underlying_function(py, arguments.get(0))
    return decide(function is not None and not function.closure.module.is_model)


def underlying_function(py: Python, value: Value) -> tuple[Function | None, int]:
    """The function whose signature a callable has, and how many of its parameters are already bound."""
    bound = 0
    for _ in range(32):
        if isinstance(value, Bound):
            value, bound = value.function, bound + 1
        elif isinstance(value, (Function, Instance)) and "__wrapped__" in value.slots:
            value = value.slots["__wrapped__"]
        elif isinstance(value, Class):
            value, bound = value.own("__init__"), bound + 1
        elif isinstance(value, Instance):
            value, bound = value.cls.own("__call__"), bound + 1
        else:
            break
    return (value if isinstance(value, Function) else None), bound


def _may_call(py: Python, arguments: Arguments) -> Value:
    """`may_call(reason, *callbacks)`: each might be called, with arguments that aren't known."""
    cause = Cause(string(arguments.get(0)) or "a library may call it", py.it.place())
    may_run(within(py.it, arguments.positional[1:]))
    libraries.may_call(py.it, callbacks_in(py.it, arguments.positional[1:]), cause)
    return NONE


def _may_use(py: Python, arguments: Arguments) -> Value:
    for value in arguments.positional:
        hooks.note_comparison(py, value)
    return NONE


def _at_exit(py: Python, arguments: Arguments) -> Value:
    """`at_exit(run, handler)`. Where no runner sees the process end, it is run now, in what may be another state."""
    run, handler = arguments.positional
    if py.at_exit is None:
        libraries.may_call(py.it, [handler], Cause("it is called when the process exits", py.it.place()))
    else:
        py.at_exit.extend(py.it, Items((Bound(run, handler),)))
    return NONE


def _read_file(py: Python, arguments: Arguments) -> Value:
    """A file's text, or None where it doesn't exist."""
    return or_else(files.read(py.process, fspath(py, arguments.get(0))), lambda: NONE)


def _write_file(py: Python, arguments: Arguments) -> Value:
    files.write(py.process, fspath(py, arguments.get(0)), arguments.get(1))
    return NONE


def _copy_tree(py: Python, arguments: Arguments) -> Value:
    source, target = (string(py.process.resolve(fspath(py, path))) for path in arguments.positional)
    if source is not None and target is not None:
        files.ask_project(py.process, "tree", source)
        paths = [*map(machine.absolute, py.process.codebase.project.files), *map(str, py.process.files.slots)]
        for path in [path for path in paths if path.startswith(f"{source}/")]:
            py.it.steps += 1
            files.write(py.process, Const(target + path.removeprefix(source)), files.read(py.process, Const(path)))
    return NONE


def _hand_out(py: Python, arguments: Arguments) -> Value:
    """The real function may write more at these paths than its model does."""
    py.hand_out(arguments.values(), py.it.unknown("it is written in a way that isn't modelled"))
    return NONE


def _fresh_path(py: Python, arguments: Arguments) -> Value:
    parent = arguments.get(0, default=NONE)
    path = py.process.fresh_directory(None if is_none(parent) else fspath(py, parent))
    files.write(py.process, path, files.DIRECTORY)
    return path


def _may_raise(py: Python, arguments: Arguments) -> Value:
    py.it.may_raise(arguments.get(0, default=LIBRARY_ERROR))
    return NONE


def _fail(py: Python, arguments: Arguments) -> Value:
    """`fail(kind, reason)`: raises a class, or the built-in one so named, if anything catches it; else unknown."""
    kind = arguments.get(0)
    exception = kind if isinstance(kind, Class) else string(kind) or "Exception"
    return py.fail(exception, string(arguments.get(1)) or "it fails", certain=True)


def _by_default(py: Python, arguments: Arguments) -> Value:
    """Marks a constant as one that whoever starts the run could have changed."""
    value = arguments.get(0)
    return (
        Const(value.value, (value.origin or py.it.origin())._replace(influence=AMBIENT))
        if isinstance(value, Const)
        else value
    )


FUNCTIONS: dict[str, Model] = {
    "_model.unknown": _unknown,
    "_model.derived": lambda py, arguments: py.data(*arguments.values()),
    "_model.is_known": _is_known,
    "_model.bind": lambda py, arguments: lift(py.it, Bound, arguments.get(0), arguments.get(1)),
    "_model.leads_on": lambda py, a: decide(any(leads_to(each, py.it.wanted) for each in a.positional)),
    "_model.stored": _stored,
    "_model.is_made_by_a_library": lambda py, arguments: decide(isinstance(arguments.get(0), Unknown)),
    "_model.defines": _defines,
    "_model.is_iterator": lambda py, arguments: decide(_is_iterator(py, arguments.get(0))),
    "_model.never_empty": _never_empty,
    "_model.is_true": lambda py, arguments: decide(py.it.truth(arguments.get(0)) is True),
    "_model.by_default": _by_default,
    "_model.perhaps": _perhaps,
    "_model.an_exception": _an_exception,
    "_model.a_record": _a_record,
    "_model.maybe": lambda py, arguments: either(*arguments.values()),
    "_model.save_attribute": _save_attribute,
    "_model.save_deleted": _save_deleted,
    "_model.save_items": _save_items,
    "_model.resolve": _resolve,
    "_model.load_category": _load_category,
    "_model.entry_points": _entry_points,
    "_model.has_signature": _has_signature,
    "_model.memo": _memo,
    "_model.parameters": _parameters,
    "_model.return_annotation": _return_annotation,
    "_model.apart": _apart,
    "_model.may_call": _may_call,
    "_model.may_use": _may_use,
    "_model.is_lazy": lambda py, arguments: decide(any(is_lazy(py, each) for each in arguments.positional)),
    "_model.read_unasked": lambda py, arguments: handed_names.note_read_unasked(py, string(arguments.get(0)) or ""),
    "_model.may_run": lambda py, arguments: written_code.may_run(py, arguments.get(0)),
    "_model.at_exit": _at_exit,
    "_model.may_raise": _may_raise,
    "_model.fail": _fail,
    "_model.read_file": _read_file,
    "_model.write_file": _write_file,
    "_model.copy_tree": _copy_tree,
    "_model.hand_out": _hand_out,
    "_model.fresh_path": _fresh_path,
}
