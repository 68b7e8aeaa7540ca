"""Equality, identity, membership and type tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.flow import fork_values
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.joins import join, join_paths, may_be_missing
from chroma_lint.engine.narrowing import decide, doubt_of, either, lift, to_boolean
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Cause,
    Const,
    Function,
    Items,
    Text,
    Unknown,
    Value,
    boolean,
    options,
    string,
)
from chroma_lint.python.semantics import attributes, classes
from chroma_lint.python.semantics.hashing import as_key, has_changed_member, look_up
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    PROTOCOL,
    BytesOrigin,
    Class,
    Descriptor,
    External,
    Instance,
    Modelled,
    key_for,
    unwrap,
)
from chroma_lint.python.semantics.sequences import SETS
from chroma_lint.system.environment import Environment

MAX_DEPTH = 6
MAX_COMPARED = 256


def across(py: Python, operation: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
    """Applies the operation to every pair of options, forking only if it may run the project's code."""
    if not left.is_open and not right.is_open:
        return operation(left, right)
    if Instance in map(type, (*options(left), *options(right))):
        return py.it.each(left, lambda one: py.it.each(right, lambda other: operation(one, other)))
    return lift(py.it, operation, left, right)


def overloaded(py: Python, receiver: Value, name: str, other: Value) -> Value:
    """What an operator's special method gives, or MISSING if there is none or it declines."""
    method = py.special(receiver, f"__{name}__")
    if method is None:
        return MISSING
    result = py.it.apply(method, other)
    kept = [option for option in options(result) if not (type(option) is Const and option.value is NotImplemented)]
    if len(kept) == len(options(result)):
        return result
    return join([*kept, py.data(other)]) if kept else MISSING


def equal(py: Python, left: Value, right: Value, depth: int = 0) -> Value:
    return across(py, partial(_equal, py, depth), left, right)


def _equal(py: Python, depth: int, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const:
        same = left.value == right.value
        if same and isinstance(left.origin, BytesOrigin) != isinstance(right.origin, BytesOrigin):
            doubt = Cause("bytes never equal a string", py.it.place())
            return join_paths([(TRUE, None), (FALSE, doubt)], None, doubt.place)
        if left.origin is None and right.origin is None:
            return TRUE if same else FALSE
        py.process.note_comparison(left, [right], equal=same)
        py.process.note_comparison(right, [left], equal=same)
        return Const(same, py.it.influence_on(left) or py.it.influence_on(right))
    for receiver, other in ((left, right), (right, left)):
        result = overloaded(py, receiver, "eq", other)
        if result is MISSING and isinstance(receiver, Modelled):
            result = receiver.operate(py, "==", other, reflected=False)
        if result is not MISSING:
            return result
    if left.identity() == right.identity():
        return TRUE
    if unwrap(left) is not left or unwrap(right) is not right:
        return equal(py, unwrap(left), unwrap(right), depth)
    if isinstance(left, (Text, Unknown)) or isinstance(right, (Text, Unknown)):
        return strings.equals(left, right)
    for library in (left, right):
        if isinstance(library, External) and isinstance(left, External) != isinstance(right, External):
            return FALSE if library.is_imported else either(py.library.as_data(library))
    if isinstance(left, Seq) and isinstance(right, Seq):
        return _decide_on(py, _equal_sequences(py, left, right, depth), left, right)
    if isinstance(left, Table) and isinstance(right, Table):
        return _decide_on(py, _equal_tables(py, left, right, depth), left, right)
    is_record = isinstance(left, Instance) and isinstance(right, Instance) and left.cls.foreign
    return either() if is_record else FALSE


def _decide_on(py: Python, answer: bool | None, *containers: Value) -> Value:
    """An undecided comparison hangs on the open values in the containers, or else on the analysis's own limits."""
    if answer is not None:
        return boolean(answer)
    held = [value for container in containers for value in contents(container)]
    is_open = any(value.is_open or type(value) not in (Const, Seq, Table) for value in held)
    return either(*held) if is_open else either(py.it.unknown("the values are too large to compare", doubtful=True))


def _equal_sequences(py: Python, left: Seq, right: Seq, depth: int) -> bool | None:
    if left.kind in SETS and right.kind in SETS:
        return _all(py.it.truth(is_subset(py, *pair)) for pair in ((left, right), (right, left)))
    if left.kind != right.kind:
        return False
    if left.items.rest is not None or right.items.rest is not None:
        return None
    pairs = list(zip(left.items.known, right.items.known, strict=False))
    return len(left.items.known) == len(right.items.known) and _all_equal(py, pairs, depth)


def _equal_tables(py: Python, left: Table, right: Table, depth: int) -> bool | None:
    for table in (left, right):
        if type(table) is not Table or table.vague or table.others() is not None:
            return None
        if any(may_be_missing(value) for _, value in table.entries()):
            return None
    pairs = [(value, right.get(py.it, key)) for key, value in left.entries()]
    return len(pairs) == len(right.entries()) and _all_equal(py, pairs, depth)


def _all_equal(py: Python, pairs: list[tuple[Value, Value]], depth: int) -> bool | None:
    if depth >= MAX_DEPTH or len(pairs) > MAX_COMPARED >> depth:
        return None
    return _all(py.it.truth(equal(py, one, other, depth + 1)) for one, other in pairs)


def _all(answers: Iterable[bool | None]) -> bool | None:
    found = list(answers)
    return False if False in found else None if None in found else True


def is_subset(py: Python, members: Value, container: Value) -> Value:
    items, others = py.it.iterate(members), py.it.iterate(container)
    if len(items.known) * len(others.known) > MAX_COMPARED:
        return either(py.it.unknown("the sets are too large to compare", doubtful=True))
    answers = [py.it.truth(contains(py, member, Seq("list", others))) for member in items.known]
    return decide(_all([*answers, *([] if items.rest is None else [None])]))


def identical(py: Python, left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        # A model's own sentinel never comes back to it by a way that isn't followed.
        is_sentinel = py.it.frame.module.is_model and (isinstance(left, Instance) or isinstance(right, Instance))
        return FALSE if is_sentinel else strings.equals(left, right)
    if left.identity() == right.identity():
        same = True
    elif isinstance(left, (Text, Const)) and isinstance(right, (Text, Const)) and Text in (type(left), type(right)):
        return strings.equals(left, right)
    elif isinstance(left, External) and isinstance(right, Const) and not left.is_imported:
        is_definition = left.name.rpartition(".")[2][:1].isupper() or left.name in py.library.functions
        if not is_definition and left.name.count(".") > 2:
            return either(py.library.as_data(left))
        same = False
    else:
        same = False
    return Const(same, py.it.influence_on(left) or py.it.influence_on(right))


def contains(py: Python, element: Value, container: Value) -> Value:
    return py.it.each(container, lambda option: _contains(py, element, option))


def _contains(py: Python, element: Value, container: Value) -> Value:
    it = py.it
    if (method := py.special(container, "__contains__")) is not None:
        return to_boolean(it, it.apply(method, element))
    container = unwrap(container)
    if isinstance(container, Table) or (isinstance(container, Seq) and container.kind in SETS):
        as_key(py, element)
    if isinstance(container, Table):
        return lift(it, lambda key: _has_key(py, container, key_for(container, key)), element)
    if strings.is_text(container) or isinstance(container, Unknown):
        return lift(it, lambda part: _has_fragment(container, unwrap(part)), element)
    if isinstance(container, Modelled) and (found := container.contains(py, element)) is not MISSING:
        return to_boolean(it, found)
    if isinstance(container, Generator) or (isinstance(container, Seq) and container.kind == "iterator"):
        return it.apply(py.library.value("builtins._comes_up"), element, container)
    items = it.iterate(container)
    if isinstance(container, Seq) and container.kind in SETS and has_changed_member(py, items.known):
        return either(it.unknown("a member has changed while the set held it", doubtful=True))
    if Instance in map(type, options(element)):
        return it.each(element, lambda option: _is_among(py, option, items))
    return lift(it, lambda option: _is_among(py, option, items), element)


def _has_fragment(container: Value, part: Value) -> Value:
    fragment = string(part)
    return either(container, part) if fragment is None else strings.contains(container, fragment)


def _has_key(py: Python, table: Table, key: Value) -> Value:
    found = look_up(py, table, key)
    if isinstance(table, Environment) and (name := string(key)) is not None and found is MISSING:
        return Const(False, py.it.origin()._replace(influence=py.process.influence_of(name, table)))
    if isinstance(key, Unknown) and not table.vague and table.others() is None:
        return _is_among(py, key, Items(tuple(each for each, _ in table.entries())), certain=False)
    return lift(py.it, lambda option: boolean(option is not MISSING), found)


def _is_among(py: Python, element: Value, items: Items, *, certain: bool = True) -> Value:
    answer = _find(py, element, items)
    if type(element) is Const and element.origin is not None:
        py.process.note_comparison(element, list(items.known), equal=answer is True)
    if answer is False or (answer and certain):
        return Const(answer, py.it.influence_on(element))
    if isinstance(element, Unknown) and items.rest is None and all(type(item) is Const for item in items.known):
        return either(element, if_true=((element, join(items.known, doubt_of(element))),))
    return either(element, *items.all())


def _find(py: Python, element: Value, items: Items) -> bool | None:
    py.it.steps += len(items.known) // 16
    if element in items.known:
        return True
    answer: bool | None = False if items.rest is None else None
    for item in items.known:
        if type(element) is Const and type(item) is Const:
            same: bool | None = element.value == item.value
        elif answer is None and (element.is_open or item.is_open):
            continue
        else:
            same = py.it.truth(equal(py, element, item))
        if same:
            return True
        answer = None if same is None else answer
    return answer


def instance_check(py: Python, value: Value, cls: Value) -> Value:
    if (hook := py.special(cls, "__instancecheck__")) is not None:
        return to_boolean(py.it, py.it.apply(hook, value))
    if any(map(is_protocol, wanted := classes.alternatives(py, cls))):
        return py.it.each(value, lambda option: _is_one_of(py, option, wanted))

    def check(option: Value) -> Value:
        answer = classes.is_instance(py, option, cls)
        return may_be_of_class(py, option) if answer is None else Const(answer, py.it.influence_on(option))

    return lift(py.it, check, value)


def may_be_of_class(py: Python, value: Value) -> Value:
    """Of a value that is known, the answer is fixed. It is the analysis that falls short."""
    if isinstance(value, (Instance, Class, Seq, Table, Const)):
        return either(py.it.unknown("whether it counts as that class isn't known", doubtful=True))
    return either(value)


def is_protocol(cls: Value) -> bool:
    return isinstance(cls, Class) and PROTOCOL in dict.keys(cls.slots)


def _is_one_of(py: Python, value: Value, wanted: list[Value]) -> Value:
    answers = [fits(py, value, cls) if is_protocol(cls) else instance_check(py, value, cls) for cls in wanted]
    truths = list(map(py.it.truth, answers))
    return decide(True in truths or (None if None in truths else False), *answers)


def fits(py: Python, value: Value, protocol: Value) -> Value:
    """Whether an object or a class has all the members of a protocol."""
    declaring = [cls for cls in getattr(protocol, "mro", ()) if is_protocol(cls)]
    fields = (key for cls in declaring for key in getattr(cls.slots.get("__annotations__"), "slots", ()))
    methods = (key for cls in declaring for key, held in cls.slots.items() if isinstance(held, (Function, Descriptor)))
    answers: list[Value] = []
    for name in (key for key in (*fields, *methods) if isinstance(key, str)):
        if isinstance(value, Instance) and (attributes.is_computed(value, name) or py.caches(value.cls.find(name))):
            cause = Cause("before Python 3.12, isinstance() reads a protocol's properties", py.it.place())
            read = partial(py.unless_raised, partial(py.lookup, value, name))
            fork_values(py.it, [read, lambda: MISSING], cause)
        else:
            answers.append(has_attribute(py, value, Const(name)))
    return decide(_all(map(py.it.truth, answers)), *answers)


def _is_a_librarys_class(value: Value) -> bool:
    return isinstance(value, Class) and value.born < 0 and not value.is_builtin


def has_attribute(py: Python, value: Value, name: Value) -> Value:
    def check(option: Value) -> Value:
        known = string(name)
        if known is None or isinstance(option, Unknown):
            return either(option, name)
        found = attributes.find(py, option, known)
        if isinstance(option, External) and known not in option.slots and isinstance(found, External):
            is_known = found.name in py.library.functions or known in ("__path__", "__spec__")
            return TRUE if is_known else FALSE if known.startswith("_") else either()
        if found is MISSING and _is_a_librarys_class(option) and not py.it.frame.module.is_model:
            return either(py.it.unknown(f"the model of {option!r} may lack {known}", doubtful=True))
        if isinstance(found, Unknown) and isinstance(option, Instance) and known not in option.slots:
            return either(found)
        return lift(py.it, lambda each: boolean(each is not MISSING), found)

    return py.it.each(value, check)
