"""`expect` and `assert`, of any runner or of Chai."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq, contents
from chroma_lint.engine.exceptions import Clause, guarded
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import present
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.narrowing import assume, negate
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Marker,
    Native,
    Text,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.javascript.libraries.mock_functions import Mock
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.semantics import errors, implicit
from chroma_lint.javascript.semantics.builtins.regexps import RegExp
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Accessor,
    External,
    Model,
    Modelled,
    Object,
    argument,
    is_function,
    this_of,
    traits_of,
)

_EQUALS = re.compile(r"toBe|to(Strict)?Equal|equals?|eql?|(strict|deep|deepStrict)Equal")
_DIFFERS = re.compile(r"not(Strict|Deep|DeepStrict)?Equal")
_THROWS = re.compile(r"toThrow\w*|throws?|rejects|rejected(With)?|isRejected")
_LOOKS_AT_NO_PROPERTY = re.compile(
    r"toBe(Defined|Undefined|Null|Truthy|Falsy|InstanceOf|TypeOf)?|to(HaveBeen|Be)Called(Times|Once)?|an?|instance[oO]f"
    r"|ok|(notS|s)trictEqual|is(Not)?(Ok|True|False|Null|Defined|Undefined|Function|Object)|exists?|ifError"
)
_CALLS_NO_FUNCTION = re.compile(
    r"(?i).*(equal|eql?|match(Object)?|snapshot|contain|include|member|propert(y|ies)|key|length(Of)?|with|respondTo)s?"
)
_RUNS = ("doesNotThrow", "doesNotReject", "toPass", "resolves")
CATCHES_ASSERTIONS = Marker("CATCHES_ASSERTIONS")
"""What a runner's own clause catches, around a test that it would run again."""


class _Manner(NamedTuple):
    is_negated: bool = False
    is_soft: bool = False
    """It guards nothing that follows."""


_PLAINLY, _SOFTLY = _Manner(), _Manner(is_soft=True)


def _is_primitive(value: Value) -> bool:
    return all(isinstance(option, (Const, Text, Unknown)) for option in options(value))


def _condition(js: JavaScript, matcher: str, subject: Value, other: Value) -> Value | None:
    """What has to hold for the test to go on, where that could be a guard."""
    if not _is_primitive(subject):
        return None
    if matcher in ("ok", "toBeTruthy", "isTrue", "isOk"):
        return subject
    if matcher in ("toBeDefined", "toBeUndefined"):
        return js.operate("!==" if matcher == "toBeDefined" else "===", (subject, UNDEFINED))
    if matcher in ("toMatch", "match") and isinstance(other, RegExp):
        return js.apply(js.get(other, "test"), subject, this=other)
    if matcher in ("toContain", "toMatch") and isinstance(other, Const) and js.it.truth(subject) is not False:
        return js.apply(js.realm.prototype_slots("String")["includes"], other, this=subject)
    if (_EQUALS.fullmatch(matcher) or _DIFFERS.fullmatch(matcher)) and _is_primitive(other):
        return js.operate("!==" if matcher.startswith("not") else "===", (subject, other))
    return None


def _may_fail(js: JavaScript) -> None:
    """Tests pass, so it only can where something catches the failure."""
    is_retried = any(each.catches is CATCHES_ASSERTIONS for catcher in js.it.catchers for each in catcher.clauses)
    if is_retried or errors.is_expected(js):
        js.it.may_raise(js.assertion_error())


def _require(js: JavaScript, condition: Value) -> None:
    truth = js.it.truth(condition)
    if truth is None:
        _may_fail(js)
        assume(js.it, condition, True)
    elif not truth and (js.it.assertions_fail or errors.is_expected(js)):
        raise Raised(js.assertion_error())
    elif not truth:
        _may_fail(js)
        if not js.it.catchers:
            js.it.note_contradiction("an assertion seems to fail")


def _run(js: JavaScript, subject: Value) -> Value:
    return js.wait(js.it.each(subject, lambda each: js.apply(each) if is_function(each) else each))


def poll(js: JavaScript, function: Value) -> Value:
    """For a function that is called until its answer is the wanted one."""
    try:
        return _run(js, function)
    finally:
        implicit.may_run(js, function, UNDEFINED, "it is called again until it succeeds")


def _expect_failure(js: JavaScript, subject: Value) -> None:
    if not any(map(is_function, options(subject))):
        # The call that is meant to fail has already been made.
        js.process.codebase.shared(JavaScriptPlugin).note_expected_failure(js.process)

    def body() -> None:
        _run(js, subject)

    guarded(js.it, body, [Clause(None, lambda _: None)], expects=True)


def _check(js: JavaScript, matcher: str, subject: Value, given: Sequence[Value], manner: _Manner) -> None:
    other = current(given[0]) if given else UNDEFINED
    if not _LOOKS_AT_NO_PROPERTY.fullmatch(matcher):
        _look_inside(js, matcher, subject, given)
    if _THROWS.fullmatch(matcher) and not manner.is_negated:
        _expect_failure(js, subject)
    elif _THROWS.fullmatch(matcher) or matcher in _RUNS:
        _run(js, subject)
    elif not manner.is_soft and (condition := _condition(js, matcher, subject, other)) is not None:
        _require(js, negate(js.it, condition) if manner.is_negated else condition)
    else:
        _may_fail(js)


def _look_inside(js: JavaScript, matcher: str, subject: Value, given: Sequence[Value]) -> None:
    if _is_primitive(subject) and all(map(_is_primitive, given)):
        return
    calls = subject.recorded_calls() if isinstance(subject, Mock) else []
    implicit.may_use(js, [subject, *calls, *given], implicit.COMPARED._replace(named=_names_in(given)))
    if not _CALLS_NO_FUNCTION.fullmatch(matcher):
        is_run = _THROWS.fullmatch(matcher) or matcher in _RUNS
        for function in (*given, *([] if is_run or isinstance(subject, Mock) else [subject])):
            implicit.may_run(js, function, UNDEFINED, f"{matcher}() may call it", subject)


def _names_in(expected: Sequence[Value]) -> set[str]:
    """The properties that a matcher is told to read: by a path, or by an object that has them."""
    found, pending, seen = {"length", "size"}, list(expected), set[Value]()
    for value in (option for each in pending for option in options(each)):  # which grows
        found.update(re.findall(r"[\w$]+", string(value) or ""))
        if value not in seen and type(value) in (Object, Seq):
            seen.add(value)
            slots = value.slots if type(value) is Object else {}
            found.update(key for key in slots if type(key) is str)
            pending += (*slots.values(), *contents(value))
    return found


def _own_matchers(js: JavaScript) -> External:
    return js.library.external("expect.extend")


def _extend(js: JavaScript, matchers: Value) -> None:
    for name, matcher in js.entries(matchers):
        js.it.heap.write(_own_matchers(js), name, matcher)


class Expectation(Modelled):
    """`expect(subject)`, with the words that have followed it."""

    __slots__ = ("manner", "matcher", "subject")
    is_callable = True

    def __init__(self, subject: Value, manner: _Manner = _PLAINLY, matcher: str = "") -> None:
        Object.__init__(self)
        self.subject = subject
        self.manner = manner
        self.matcher = matcher

    def attribute(self, js: JavaScript, name: str) -> Value:
        manner = self.manner
        if name == "then":
            return MISSING
        if name in ("resolves", "eventually"):
            return Expectation(_run(js, self.subject), manner._replace(is_soft=True))
        if name in ("rejects", "rejected"):
            _check(js, name, self.subject, (), manner)
            return _about_an_error(js)
        return Expectation(self.subject, manner._replace(is_negated=manner.is_negated != (name == "not")), name)

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        own = present(_own_matchers(js).slots.get(self.matcher, MISSING))
        if own is not MISSING:
            context = js.it.unknown("it belongs to the test runner", truth=True)
            js.wait(js.apply(own, self.subject, *arguments.positional, this=context))
        else:
            _check(js, self.matcher, self.subject, arguments.values(), self.manner)
        # Chai's chains go on, perhaps about a part of the subject.
        return _about_an_error(js) if _THROWS.fullmatch(self.matcher) else Expectation(self.subject, _SOFTLY)


def _about_an_error(js: JavaScript) -> Expectation:
    """A `toThrow` that follows expects no further failure."""
    return Expectation(
        js.it.unknown("it is the error that is expected", doubtful=True, truth=True),
        _Manner(is_negated=True, is_soft=True),
    )


class Expect(Modelled):
    __slots__ = ()
    is_callable = True

    def attribute(self, js: JavaScript, name: str) -> Value:
        return MISSING if name == "then" else self if name == "not" else Native(name, partial(self._method, js, name))

    def _method(self, js: JavaScript, name: str, arguments: Arguments) -> Value:
        first = argument(arguments, 0)
        if name in ("poll", "soft"):
            return Expectation(poll(js, first)) if name == "poll" else Expectation(first, _SOFTLY)
        if name == "extend":
            _extend(js, first)
        if name in ("extend", "configure"):
            return self
        if name.endswith("Containing"):
            return js.array(first)
        own = [present(_own_matchers(js).slots.get(name, MISSING))]
        handed = own if name in ("any", "toBeOneOf") else [*own, *arguments.values()]
        cause = Cause(f"expect.{name}() may have it called", js.it.place())
        libraries.may_call(js.it, callbacks_in(js.it, handed), cause)
        return Expectation(UNDEFINED, _SOFTLY)  # A matcher such as `expect.any` is no primitive.

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return Expectation(argument(arguments, 0))


def add_should(js: JavaScript, arguments: Arguments) -> Value:
    """Chai's `value.should`."""
    prototype = js.realm.prototype("Object")
    js.it.heap.write(
        prototype, "should", Accessor(Native("should", lambda given: Expectation(this_of(given))), UNDEFINED)
    )
    traits_of(prototype).hidden.add("should")
    return Assert()


def _assertion(matcher: str, js: JavaScript, arguments: Arguments) -> Value:
    if matcher == "fail":
        raise Raised(js.assertion_error())
    _check(js, matcher, argument(arguments, 0), arguments.values()[1:], _PLAINLY)
    return js.promise(UNDEFINED) if "eject" in matcher else UNDEFINED


class Assert(Modelled):
    __slots__ = ()
    is_callable = True

    def attribute(self, js: JavaScript, name: str) -> Value:
        return MISSING if name == "then" else self if name == "strict" else Native(name, partial(_assertion, name, js))

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return _assertion("ok", js, arguments)


_NODE_MATCHERS = (
    *("ok", "fail", "equal", "strictEqual", "deepEqual", "deepStrictEqual", "match", "doesNotMatch", "ifError"),
    *("notEqual", "notStrictEqual", "notDeepEqual", "notDeepStrictEqual", "partialDeepStrictEqual"),
    *("throws", "rejects", "doesNotThrow", "doesNotReject"),
)
FUNCTIONS: dict[str, Model] = {
    "assert": partial(_assertion, "ok"),
    "chai.should": add_should,
    **{f"assert.{name}": partial(_assertion, name) for name in _NODE_MATCHERS},
}
VALUES: dict[str, Callable[[JavaScript], Value]] = {
    **dict.fromkeys(("chai.expect", "expect.expect", "expect.default"), lambda js: Expect()),
    "chai.assert": lambda js: Assert(),
}
ALIASES = {"assert/strict": "assert", "assert.strict": "assert"}
