"""Calls into code that isn't modelled.

A library gets only to what it is handed. Whatever its function is called, it may call that now, keep it and call it
whenever the same library object is used again, change it, and raise.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from chroma_lint.engine import ir, originals
from chroma_lint.engine.callbacks import call_each
from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.disturbing import disturb_containers, disturb_data, has_state, is_mutable, perhaps_disturb
from chroma_lint.engine.exceptions import ANY_ERROR, LIBRARY_ERROR, may_raise_anything
from chroma_lint.engine.footprint import package_of
from chroma_lint.engine.holdings import holds_nothing, leads_to, reach_of, sieve
from chroma_lint.engine.joins import join
from chroma_lint.engine.keepers import (
    ANYTHING,
    OF_A_DECORATOR,
    SERVICE,
    WITH_BASE,
    Conduct,
    Keeper,
    callbacks_in,
    keep,
    kept,
    kept_with_base,
    within,
)
from chroma_lint.engine.later_uses import behind, may_keep, may_run
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.source import names
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Bound,
    Cause,
    Clock,
    Const,
    Function,
    Items,
    Native,
    Obj,
    Text,
    Unknown,
    Value,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

READ_A_MAPPING = frozenset({"get", "has", "keys", "values", "items", "entries", "copy"})
_TAKE_A_DEFAULT = names("get pop setdefault")
_UNPACK = ("extract", "unpack", "download", "copy")
WRITE = ("open", "save", "write", "dump", "export", "to_")
"""Even a library that changes no object may write to a file with these."""
_INSTALLS = names(
    "on once addListener addEventListener subscribe createServer watch watchFile "
    "signal settrace setprofile addaudithook"
)
"""What these are handed is called by the machine's events, and not only when the library is used again."""
_STARTS, _STOPS = names("start loop_start run_in_thread"), names("stop loop_stop shutdown close join")
"""Between these, a library's object may call what it holds from a thread of its own."""


def may_call(it: Interpreter, candidates: Iterable[Value], cause: Cause) -> None:
    """Runs the callbacks with unknown arguments, each on a path that may not exist."""
    _call_and_keep(it, Keeper(), list(candidates), [], cause)


def _call_and_keep(it: Interpreter, keeper: Obj, candidates: list[Value], data: list[Value], cause: Cause) -> None:
    """The library gets what the callbacks return, and what they store in the arguments that it makes up.

    It may go on with those, and look inside them all.
    """
    stored, looks_inside = Keeper(SERVICE), not isinstance(keeper, Keeper) or keeper.conduct.looks_inside
    made_up = Unknown(Cause("a library chooses this argument", cause.place), doubtful=True, keeper=stored)
    argument, kinds = join([made_up, *data], made_up.doubt), set[Hashable]()
    candidates = [each for value in candidates for each in (kept(value) if isinstance(value, Keeper) else [value])]
    clock = Clock.now
    while candidates:
        parts = it.language.leading_parts(candidates) if looks_inside else ()
        results = call_each(
            it, [*(each for each in candidates if not _is_mere_container(it, each)), *parts], argument, cause
        )
        gained = [*callbacks_in(it, results), *kept(stored)]
        if looks_inside and (passed := [each for each in gained if _is_worth_passing(it, each, clock)]):
            takers = list(filter(_takes_something, candidates))
            gained += callbacks_in(it, call_each(it, takers, join([argument, *passed], made_up.doubt), cause))
        if not looks_inside:  # A class that it keeps stands for the objects that it may make.
            gained = [each for each in gained if not _is_made_by(each, candidates)]
        if gained and not it.reach.sites:  # Nothing can come to lead to one, so one of each kind stands for all.
            kept_kinds = set(map(_code_of, kept(keeper)))
            flat = (each for value in gained for each in (kept(value) if isinstance(value, Keeper) else [value]))
            gained = [each for each in flat if _code_of(each) not in kept_kinds]
        keep(it, keeper, gained)
        wanted = it.wanted & it.reach.sites if looks_inside else 0
        if gained := [each for each in gained if each not in candidates and leads_to(each, wanted)]:
            kinds.update(map(_kind_of, (*candidates, *parts)))
        candidates = [each for each in gained if not isinstance(each, Keeper) and _kind_of(each) not in kinds]


def _is_worth_passing(it: Interpreter, result: Value, clock: int) -> bool:
    """From one callback to another, which may use its private members."""
    if not isinstance(result, Obj) or not it.language.is_the_projects(result) or not result.holds_state():
        return False
    return result.born < clock or leads_to(result, it.wanted & it.reach.sites)


def _takes_something(callback: Value) -> bool:
    function, bound = (callback.function, 1) if type(callback) is Bound else (callback, 0)
    return type(function) is Function and len(function.node.parameters) > bound


def _is_made_by(value: Value, classes: list[Value]) -> bool:
    return isinstance(value, Obj) and value.holds_state() and any(each in classes for each in value.inherits_from()[:1])


def _is_mere_container(it: Interpreter, value: Value) -> bool:
    return value.is_container and not it.language.is_callback(value)


def _kind_of(value: Value) -> Hashable:
    """Code may make new objects for ever, but only of so many classes and with so many targets."""
    return _code_of(value), reach_of(value)


def _code_of(value: Value) -> Hashable:
    function = value.function if type(value) is Bound else value
    if type(function) is Function:
        return function.node
    classes = tuple(value.inherits_from()) if isinstance(value, Obj) and value.holds_state() else ()
    return classes or type(value).__name__


def note_use(it: Interpreter, value: Value, how: str) -> None:
    """A library's object is used other than by a call. That may run what it holds, too."""
    keepers = (each.keeper for each in options(value) if type(each) is Unknown and each.keeper is not None)
    for keeper in (each for each in keepers if each.slots and leads_to(each, it.wanted & it.reach.sites)):
        _use(it, keeper, how, [], only_reads=True)


def note_wait(it: Interpreter, awaited: Value) -> None:
    """The call that gives it has just run all that waiting for it could."""
    if type(it.frame.node) is not ir.Call:
        note_use(it, awaited, "await")


def note_read(it: Interpreter, keeper: Obj, name: str) -> None:
    """A library's object is asked for an attribute. It may be a proxy, which calls a function for the real one."""
    if it.entry.is_test and it.wanted & it.reach.sites and (factories := list(filter(takes_nothing, kept(keeper)))):
        _call_and_keep(it, keeper, factories, [], Cause(f"a proxy may call it to get {name}", it.place()))


def takes_nothing(value: Value) -> bool:
    function, bound = (value.function, 1) if type(value) is Bound else (value, 0)
    if type(function) is not Function or function.closure.module.is_model or function.node.is_async:
        return False
    return all(each.default is not None for each in function.node.parameters[bound:])


def call_library(
    it: Interpreter,
    name: str,
    arguments: Arguments,
    callee: Unknown | None = None,
    *,
    conduct: Conduct = ANYTHING,
    registry: Obj | None = None,
) -> Value:
    """`callee` is the unknown value that is called, unless it is a library's own function.

    `registry` holds what the library keeps for itself: all that it gets in a call whose result is dropped.
    """
    cause = callee.cause if callee is not None else Cause(f"it comes from {name}(), which isn't modelled", it.place())
    keeper = (callee.keeper if callee is not None else None) or Keeper(conduct, made_by="" if callee else name)
    conduct = keeper.conduct if isinstance(keeper, Keeper) else conduct
    method, given = _method_name(it) or name, list(within(it, arguments.values()))
    holders = (keeper, package_of(name)) if it.entry.is_test and not conduct.only_reads else ()
    may_run([*given, *filter(None, (callee, *map(it.left_with_libraries.slots.get, holders)))])
    written = Unknown(Cause(f"{method}() may write it", it.place()))
    fills_directory = not conduct.only_reads or method.startswith(_UNPACK)
    is_writer = fills_directory or method.startswith(WRITE)
    it.language.hand_out(arguments.values(), written, overwrites=is_writer, below=fills_directory)
    it.outside.may_rewrite(arguments.values() if is_writer else (), written)
    for value in given if callee is not None and callee.keeper is not None else ():
        it.language.note_filled(value)
    handed = callbacks_in(it, arguments.values())
    may_load = conduct.loads_by_name or not conduct.only_reads
    keep(it, keeper, [*handed, *it.language.named_code(given, keeper)] if may_load else handed)
    keep(
        it,
        keeper,
        (each for each in given if is_method_of_resource(each) or (each.is_resource and not conduct.only_reads)),
    )
    if not conduct.only_reads:
        keep(it, keeper, filter(is_mutable, given))
        _pass_to_unknown_code(it, given)
    if isinstance(keeper, Keeper) and keeper.owner is not None:
        _keep_with_base(it, keeper.owner, given, handed)
    if registry is not None and is_result_dropped(it):
        keep(it, registry, kept(keeper))
    if registry is not None and it.entry.is_test and it.decorating is None:
        keep(it, keeper, [registry])
    if it.decorating is it.frame.node:
        # `@library.on("start")` hands the function to the library itself.
        keeper = keeper if registry is None else registry
    else:
        _use(it, keeper, method, given, only_reads=conduct.only_reads)
        if method in _INSTALLS and handed:
            it.language.install(handed, Cause(f"it is handed to {method}(), which may call it", it.place()))
        elif method in _STARTS and callee is not None and (running := callbacks_in(it, kept(keeper))):
            it.language.install(running, Cause(f"{method}() may go on calling it", it.place()), keeper)
        elif method in _STOPS and callee is not None:
            it.language.uninstall(keeper)
        if not conduct.only_reads:
            changed = Cause(f"it is handed to {method}(), which may change it", it.place())
            _disturb(it, arguments, given, Unknown(changed, doubtful=True, keeper=keeper))
    it.may_raise(LIBRARY_ERROR if conduct.only_reads else ANY_ERROR)
    doubt = callee.doubt if callee is not None else None
    if doubt is None and conduct.computes:
        doubt = doubt_of(*given) or (cause if any(is_test_data(it, value) for value in given) else None)
    is_instance = arguments.construct or (callee is None and method[:1].isupper())
    lost = callee is not None and callee.lost
    result = Unknown(doubt or cause, doubtful=doubt is not None, lost=lost, keeper=keeper, truth=is_instance or None)
    result.leftovers = (callee or result).leftovers.union(behind(given))
    result.originals = (callee or result).originals
    if callee is not None:
        defaults = arguments.values()[1:] if method in _TAKE_A_DEFAULT else ()
        originals.may_be(result, [*originals.stored_in(it, arguments.receiver or MISSING), *defaults])
    if it.decorating is it.frame.node and handed:
        result.attributes().slots[OF_A_DECORATOR] = Seq("tuple", Items(tuple(handed)))
    result.may_be_empty = is_instance and conduct is not SERVICE and not arguments.construct
    return result


def _pass_to_unknown_code(it: Interpreter, given: list[Value]) -> None:
    """What a skipped call left may be a function, to which the library passes the objects beside it."""
    if unknowns := [each for each in given if type(each) is Unknown and each.leftovers]:
        objects = [each for each in given if not each.is_container and has_state(it, each)]
        may_keep(it, unknowns[0], [*unknowns[1:], *objects])


def _keep_with_base(it: Interpreter, owner: Obj, given: list[Value], handed: list[Value]) -> None:
    keep(it, owner, (each for each in given if each.is_resource))
    if news := [each for each in handed if each is not owner]:
        keeper = Keeper()
        keeper.slots.update({each.identity(): each for each in (*kept_with_base(owner), *news)})
        it.heap.write(owner, WITH_BASE, keeper)


def is_test_data(it: Interpreter, value: Value) -> bool:
    """Whether a test spells it out. What is computed from it is fixed, even where the analysis can't compute it."""
    origin = value.origin if isinstance(value, (Const, Text)) else None
    return origin is not None and it.language.is_test_code(origin.path)


def is_method_of_resource(value: Value) -> bool:
    return type(value) is Native and value.resource is not None and value.resource.is_resource


def note_uses(it: Interpreter, held: list[Value], method: str) -> None:
    """A library object that holds these values gets a call. It may use any resource that they hold, at any depth."""
    pending, seen = list(held), set()
    for value in pending:
        for option in options(value):
            if type(option) is Const or option in seen:
                continue
            seen.add(option)
            if option.is_resource:
                option.used_by_library(method)
            elif type(option) is Native and option.resource is not None:
                option.resource.called_by_library(option.name)
            elif isinstance(option, Unknown):
                pending += [option.keeper] if option.keeper is not None else []
            elif isinstance(option, (Seq, Table)):
                pending += contents(option)
            elif isinstance(option, Obj) and (
                option in held if option.is_module else isinstance(option, Keeper) or has_state(it, option)
            ):
                pending += option.data_inside()


def holding(it: Interpreter, made: Value, resource: Value) -> Value:
    """Notes that a value which a library has just made may act on the resource."""
    for option in options(made):
        if isinstance(option, Unknown):
            option.keeper = option.keeper or Keeper(SERVICE)
            keep(it, option.keeper, [resource])
    return made


def _use(it: Interpreter, keeper: Obj, method: str, given: list[Value], *, only_reads: bool) -> None:
    held = kept(keeper)
    if not it.entry.is_test:  # A registry may hold thousands of functions.
        held = [each for each in held if not holds_nothing(each) or each in given or _is_worth_calling(it, each)]
    if containers := [value for value in held if _is_mere_container(it, value)]:
        added = (each for each in callbacks_in(it, containers) if not isinstance(each, Keeper))
        held = list(dict.fromkeys((*(value for value in held if value not in containers), *added)))
    resources = [value for value in held if value.is_resource or is_method_of_resource(value)]
    note_uses(it, resources if only_reads else held, method)
    candidates = [value for value in held if value not in resources or it.language.is_callback(value)]
    if not candidates:
        return
    cause = Cause(f"it is handed to {method}(), which may call it", it.place())
    if not it.entry.is_test:
        # While modules load, what was kept earlier is asked only whether it gets to a target.
        leads_on = sieve(it.wanted)
        candidates = [value for value in candidates if value in given or leads_on(value)]
    # The library may pass on to a function whatever else it was handed.
    has_function = any(isinstance(value, Function) or not isinstance(value, Obj) for value in candidates)
    data = [value for value in given if has_function and has_state(it, value)]
    entry, outer = it.entry, it.entry.in_library
    entry.in_library = keeper.made_by if isinstance(keeper, Keeper) else ""
    is_elsewhere = isinstance(keeper, Keeper) and keeper.conduct.runs_elsewhere
    try:
        with it.outside.elsewhere(candidates) if is_elsewhere else nullcontext():
            _call_and_keep(it, keeper, candidates, data, cause)
    finally:
        entry.in_library = outer
    if any(not isinstance(value, (Function, Bound)) for value in candidates) and not only_reads:
        # Not every method of an object is run, and any may raise an error of the project's own.
        may_raise_anything(it, Cause(f"it is reached only if {method}() raises an error", it.place()))


def _is_worth_calling(it: Interpreter, function: Function) -> bool:
    return bool(it.language.entry_points(function) and function.targets & it.wanted)


def _method_name(it: Interpreter) -> str | None:
    node = it.frame.node
    return node.callee.name if isinstance(node, ir.Call) and isinstance(node.callee, (ir.Attribute, ir.Name)) else None


def is_result_dropped(it: Interpreter) -> bool:
    statement = it.frame.statement
    return isinstance(statement, ir.Evaluate) and statement.value is it.frame.node


def _disturb(it: Interpreter, arguments: Arguments, given: list[Value], unknown: Unknown) -> None:
    """It may also change what its object was handed earlier."""
    given = [*given, *originals.originals_of(it, given)]
    disturb_containers(it, given, unknown)
    if is_result_dropped(it):
        disturb_data(it, arguments.values(), unknown)
        for table in (each for each in given if isinstance(each, Table) and each.is_of_the_process):
            table.open_up(it, unknown.derived())
    held = dict.values(unknown.keeper.slots) if unknown.keeper is not None and it.entry.is_test else ()
    earlier = [each for each in held if has_state(it, each) and isinstance(each, Obj) and each.holds_state()]
    for table in (each for each in earlier if type(each) is Table and each.others() is None):
        table.open_up(it, unknown.derived(), overwrites=False)
    perhaps_disturb(it, [*given, *earlier], unknown)


def _is_called_itself(it: Interpreter) -> bool:
    """Unlike a method of some data."""
    node = it.frame.node
    return isinstance(node, ir.Call) and (
        type(node.callee) is not ir.Attribute or node.callee.name in ("apply", "call")
    )


def is_accounted_for(it: Interpreter, cause: Cause) -> bool:
    """Whether the code that a lost value may be lies behind a gap already, or leads to no target."""
    whole = (gap.cause for gap in it.gaps.values() if not gap.is_for_one_name)
    return cause in it.skipped or cause in it.absent or cause in whole


def call_unknown(it: Interpreter, callee: Unknown, arguments: Arguments) -> Value:
    name = _method_name(it)
    may_start_over = it.tries_again and callee.cause in it.skipped
    if may_start_over and any(leads_to(each, it.wanted) for each in callbacks_in(it, arguments.values())):
        it.skipped[callee.cause].follow_next_time(it)
    may_keep(it, callee, arguments.values())
    if name is not None and name not in READ_A_MAPPING:
        originals.call_method(it, callee, name, arguments)
    if (receiver := arguments.receiver) is not None and receiver.is_open and name not in READ_A_MAPPING:
        # It may overwrite what the project has assigned to its object.
        overwritten = Unknown(Cause(f"{name}() may change it", it.place()), doubtful=True)
        perhaps_disturb(it, [each for each in options(receiver) if type(each) is Unknown], overwritten)
    if callee.doubt is not None and callee.keeper is None and not callee.lost and _is_called_itself(it):
        # It may be a function that a skipped call gave or stored.
        handed = arguments.values()
        disturb_data(it, [*handed, *(each for value in handed for each in contents(value))], callee)
    if callee.lost and name is not None:
        it.note_gap(callee.cause, it.reach.named(name), is_for_one_name=True)
    if callee.lost and _is_called_itself(it) and not is_accounted_for(it, callee.cause):
        it.note_gap(callee.cause, it.entry.targets)
    # A value that is neither a library's nor the project's is plain data, whose methods only read.
    return call_library(it, name or "a library", arguments, callee, conduct=ANYTHING if callee.lost else SERVICE)
