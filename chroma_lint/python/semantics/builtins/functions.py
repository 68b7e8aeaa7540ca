"""Built-in functions. Those that are simplest to say in Python are in the model of the `builtins` module."""

from __future__ import annotations

import re
from functools import partial

from chroma_lint.engine import originals
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.inspection import sites_behind
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.later_uses import may_assign, may_keep
from chroma_lint.engine.narrowing import decide, lift
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Module,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
    integer,
    is_none,
    options,
    string,
)
from chroma_lint.python.semantics import assigning, attributes, classes, comparisons, operators, sequences, written_code
from chroma_lint.python.semantics.builtins import collection_methods
from chroma_lint.python.semantics.hashing import hash_of
from chroma_lint.python.semantics.host import NotConstant, pure
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    AttributeTable,
    Class,
    External,
    Instance,
    Model,
    Modelled,
    lacks_protocols,
    unwrap,
)

MAX_RANGE = 32
MAX_DIGITS = 20
_IMPORT = re.compile(r"(?:from ([\w.]+) )?import (\w[\w.]*(?: *, *\w[\w.]*)*)")


def _getattr(py: Python, arguments: Arguments) -> Value:
    default = arguments.get(2)

    def get(target: Value, name: Value) -> Value:
        known = string(unwrap(name))
        if known is None:
            if type(target) is External and target.targets:
                py.it.note_gap(
                    Cause("a constructor is picked by a name that isn't known", py.it.place()), target.targets
                )
            found = attributes.get_computed(py, target, name)
            if default is MISSING:
                return py.data(name) if found is MISSING else present(found)
            return or_else(found, lambda: default)
        if default is MISSING:
            return attributes.get(py, target, known)
        found = attributes.find(py, target, known)
        if found is MISSING and known in py.process.flags:
            return py.process.flag_as_name(known)
        if isinstance(target, External) and not (exists := py.it.truth(comparisons.has_attribute(py, target, name))):
            return default if exists is False else join([or_else(found, lambda: default), default])
        return or_else(found, lambda: default)

    return py.it.each(arguments.get(0), lambda target: py.it.each(arguments.get(1), lambda name: get(target, name)))


def _setattr(py: Python, arguments: Arguments) -> Value:
    value = arguments.get(2)

    def put(target: Value, name: Value) -> None:
        if (known := string(unwrap(name))) is not None:
            assigning.put(py, target, known, value)
        elif isinstance(target, (Instance, Module, Class)) and value is not MISSING:
            AttributeTable(target).open_up(py.it, value)
        else:
            may_keep(py.it, target, [value])
            may_assign(py.it, target, None)
            originals.assign(py.it, target, None, value)

    py.it.for_each(arguments.get(0), lambda target: py.it.for_each(arguments.get(1), lambda name: put(target, name)))
    return NONE


def _issubclass(py: Python, arguments: Arguments) -> Value:
    if (hook := py.special(arguments.get(1), "__subclasscheck__")) is not None:
        return py.it.apply(hook, arguments.get(0))
    if comparisons.is_protocol(arguments.get(1)):
        return py.it.each(arguments.get(0), lambda cls: comparisons.fits(py, cls, arguments.get(1)))

    def check(cls: Value) -> Value:
        answer = classes.is_subclass(py, cls, arguments.get(1))
        return comparisons.may_be_of_class(py, cls) if answer is None else decide(answer)

    return lift(py.it, check, arguments.get(0))


def _callable(py: Python, arguments: Arguments) -> Value:
    def check(value: Value) -> Value:
        if isinstance(value, Instance):
            return decide(value.cls.own("__call__") is not MISSING or (None if value.cls.foreign else False))
        if isinstance(value, Modelled):
            return decide(value.is_callable)
        return decide(
            None if isinstance(value, Unknown) else isinstance(value, (Function, Bound, Native, Class, External)),
            value,
        )

    return lift(py.it, check, arguments.get(0))


def _len(py: Python, arguments: Arguments) -> Value:
    def length(value: Value) -> Value:
        if (method := py.special(value, "__len__")) is not None:
            return py.it.apply(method)
        if isinstance(value, Modelled) and (found := value.length(py)) is not MISSING:
            return found
        if lacks_protocols(value):
            return py.fail("TypeError", "it has no length")
        py.note_inherited_use(value, "__len__")
        return collection_methods.length(py, unwrap(value))

    return py.it.each(arguments.get(0), length)


def _range(py: Python, arguments: Arguments) -> Value:
    given = [py.it.apply(method) if (method := py.special(v, "__index__")) else v for v in arguments.positional]
    bounds = [bound for value in given if (bound := integer(unwrap(value))) is not None]
    if not bounds or len(bounds) != len(arguments.positional) or len(bounds) > 3 or bounds[2:] == [0]:
        return Seq("list", Items((), py.data(*arguments.positional)))
    numbers = range(*bounds)
    if numbers[MAX_RANGE:]:
        return Seq("list", Items((Const(numbers[0]),), py.it.unknown("the range is too long to list", doubtful=True)))
    return Seq("list", Items(tuple(map(Const, numbers))))


def is_lazy(py: Python, source: Value) -> bool:
    """Whether it is a generator whose effects a loop's body may see, or an iterator that others may go on with."""
    if type(source) is Seq:
        return source.kind == "iterator" and source.items.rest is None
    return isinstance(source, Generator) and source.has_effects(py.it)


def _enumerate(py: Python, arguments: Arguments) -> Value:
    if is_lazy(py, source := py.iterator_of(arguments.get(0, "iterable"))):
        return py.it.apply(py.library.value("builtins._enumerating"), source, arguments.get(1, "start", Const(0)))
    items, start = py.it.iterate(source), integer(arguments.get(1, "start", Const(0)))
    pairs = (py.tuple(py.data() if start is None else Const(start + n), item) for n, item in enumerate(items.known))
    return Seq("list", Items(tuple(pairs), items.rest and py.tuple(py.data(), items.rest)))


def _zip(py: Python, arguments: Arguments) -> Value:
    sources = [py.iterator_of(value) for value in arguments.positional]
    if arguments.more_positional is None and any(is_lazy(py, source) for source in sources):
        return py.it.apply(py.library.value("builtins._zipping"), *sources)
    columns = [py.it.iterate(source) for source in sources]
    if arguments.more_positional is not None:
        cells = [cell for column in (*columns, py.it.iterate(arguments.more_positional)) for cell in column.all()]
        return Seq("list", Items((), Seq("tuple", Items((), join(cells))) if cells else None))
    if not columns:
        return py.list()
    shared = min(len(column.known) for column in columns)
    rows = tuple(py.tuple(*(column.known[index] for column in columns)) for index in range(shared))
    tails = [column.all()[shared:] for column in columns]
    return Seq("list", Items(rows, py.tuple(*(fresh(join(tail)) for tail in tails)) if all(tails) else None))


def _iter(py: Python, arguments: Arguments) -> Value:
    source = arguments.get(0)
    if len(arguments.positional) > 1:
        return Seq("iterator", Items((), py.it.apply(source)))
    if (method := py.special(source, "__iter__")) is not None:
        return py.it.apply(method)
    if py.special(source, "__next__") is not None:
        return source
    is_iterator = isinstance(source, Generator) or (isinstance(source, Seq) and source.kind == "iterator")
    return source if is_iterator else sequences.like(source, Seq("iterator", py.it.iterate(source)))


def step(py: Python, iterator: Value) -> Value:
    """The next element, or MISSING."""
    if isinstance(iterator, Generator):
        return iterator.step(py.it)
    if (method := py.special(iterator, "__next__") or py.special(iterator, "__anext__")) is not None:
        end = "StopIteration" if py.special(iterator, "__next__") else "StopAsyncIteration"
        return py.unless_raised(lambda: py.it.apply(method), end)
    if isinstance(iterator, Seq):
        return collection_methods.next_of(py, Arguments([iterator]))
    return join([py.data(iterator), MISSING])


def next_element(py: Python, arguments: Arguments) -> Value:
    found, default = py.it.each(arguments.get(0), partial(step, py)), arguments.get(1)
    return or_stop(py, found) if default is MISSING else or_else(found, lambda: default)


def or_stop(py: Python, found: Value) -> Value:
    """An iterator's element, with StopIteration in place of its absence."""
    if not may_be_missing(found):
        return found
    if found is MISSING:
        return py.fail("StopIteration", "the iterator is at its end", certain=True)
    py.may_fail("StopIteration", found)
    return present(found)


def _vars(py: Python, arguments: Arguments) -> Value:
    if not arguments.positional:
        scope = py.it.frame.scope
        # In a function it is a copy, so changing it changes no variable.
        return AttributeTable(scope).copy() if type(scope) is Scope else AttributeTable(scope)
    return py.it.get_attribute(arguments.get(0), "__dict__")


def _dir(py: Python, arguments: Arguments) -> Value:
    target = arguments.get(0)
    cls = target.cls if isinstance(target, Instance) else target
    owners: list[Obj] = [target] if isinstance(target, (Instance, Module)) else []
    owners += [base for base in cls.mro if not base.is_builtin] if isinstance(cls, Class) else []
    names = sorted({name for owner in owners for name in owner.slots if is_spelt(name)})
    return Seq("list", Items(tuple(map(Const, names)), None if owners else py.data(target)))


def run_text(py: Python, arguments: Arguments) -> Value:
    remedy = "Import the code instead of running it from a string."
    targets = py.it.reach.at(py.it.place().path, 0)
    for option in options(arguments.get(0)):
        targets |= written_code.targets_of(py, option) if is_text(option) else written_code.behind_any_text(py)
        for word in (string(option) or "").replace(".", " ").replace("(", " ").split():
            targets |= py.it.reach.named(word)
    return py.it.give_up("code is run from a string", targets | sites_behind(py.it, *arguments.values()[1:]), remedy)


def _exec(py: Python, arguments: Arguments) -> Value:
    """Only a lone import is followed."""
    given, scope = [each for each in arguments.values()[1:] if not is_none(each)], py.it.frame.scope
    namespace = given[-1] if given else MISSING if type(scope) is Scope else AttributeTable(scope)

    def run(text: Value) -> Value:
        statement = _IMPORT.fullmatch((string(text) or "").strip())
        if statement is None:
            defined = run_text(py, arguments.with_positional([text, *arguments.positional[1:]]))
            for table in (each for each in map(unwrap, options(namespace)) if isinstance(each, Table)):
                table.open_up(py.it, defined)
            return NONE
        for name in statement[2].split(","):
            bind(statement[1], name.strip())
        return NONE

    def bind(module: str | None, name: str) -> None:
        value = py.imports.statement(module or name, name if module else None)
        if module is None and "." in name:
            name = name.partition(".")[0]
            value = py.imports.statement(name, None)
        if namespace is not MISSING:
            py.it.set_item(namespace, Const(name), value)

    return py.it.each(arguments.get(0), run)


def _print(py: Python, arguments: Arguments) -> Value:
    is_followed = isinstance(arguments.keywords.get("file"), Instance)
    if is_followed:
        return py.it.call(py.library.value("builtins._print"), arguments)
    for value in arguments.positional:
        if leads_to(value, py.it.wanted):
            py.it.to_text(value)
    return NONE


def _modest_round(number: float, digits: int | None = None) -> float:
    if digits is not None and abs(digits) > MAX_DIGITS:
        raise NotConstant
    return round(number, digits)


FUNCTIONS: dict[str, Model] = {
    "getattr": _getattr,
    "setattr": _setattr,
    "delattr": _setattr,
    "hasattr": lambda py, a: py.it.each(a.get(1), lambda name: comparisons.has_attribute(py, a.get(0), unwrap(name))),
    "isinstance": lambda py, arguments: comparisons.instance_check(py, arguments.get(0), arguments.get(1)),
    "issubclass": _issubclass,
    "callable": _callable,
    "len": _len,
    "range": _range,
    "enumerate": _enumerate,
    "zip": _zip,
    "iter": _iter,
    "aiter": _iter,
    "next": next_element,
    "anext": next_element,
    "sorted": lambda py, a: Seq("list", collection_methods.sort(py, py.it.iterate(a.get(0)), a)),
    "vars": _vars,
    "locals": _vars,
    "globals": lambda py, arguments: AttributeTable(py.it.frame.module),
    "dir": operators.overloadable("dir", _dir),
    "hash": lambda py, arguments: py.it.each(arguments.get(0), partial(hash_of, py)),
    "compile": lambda py, arguments: arguments.get(0, "source"),
    "eval": run_text,
    "exec": _exec,
    "repr": lambda py, arguments: py.it.each(arguments.get(0), partial(operators.represent, py)),
    "pow": lambda py, a: py.data(*a.values()) if len(a.values()) != 2 else py.operate("**", a.values()),
    "round": operators.overloadable("round", pure(_modest_round)),
    **{function.__name__: operators.overloadable(function.__name__, pure(function)) for function in (abs, divmod)},
    **{function.__name__: pure(function) for function in (ascii, bin, chr, hex, oct, ord)},
    "print": _print,
    "__import__": lambda py, arguments: py.imports.dunder_import(arguments),
}
