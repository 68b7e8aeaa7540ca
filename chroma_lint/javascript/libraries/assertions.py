"""`expect` and `assert`, of any runner or of Chai. They call no function unless they expect it to throw."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from chroma_lint.engine.containers import reach_of
from chroma_lint.engine.exceptions import Clause, guarded
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.narrowing import assume, negate
from chroma_lint.engine.values import MISSING, Arguments, Const, Native, Text, Unknown, Value, options
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.semantics.builtins.regexps import RegExp
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, Modelled, Object, argument, is_function

_EQUALS = re.compile(r"toBe|to(Strict)?Equal|equals?|eql?|(strict|deep|deepStrict)Equal")
_DIFFERS = re.compile(r"not(Strict|Deep|DeepStrict)?Equal")
_THROWS = re.compile(r"toThrow\w*|throws?|rejects|rejected(With)?|isRejected")
_COMPARE_PROPERTIES = ("toEqual", "toStrictEqual", "toMatchObject", "deepEqual", "deepStrictEqual", "eql")
_RUNS = ("doesNotThrow", "doesNotReject", "toPass", "resolves")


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


def _require(js: JavaScript, condition: Value) -> None:
    truth = js.it.truth(condition)
    if truth is None:
        assume(js.it, condition, True)
    elif not truth and js.it.assertions_fail:
        raise Raised(js.assertion_error())


def _run(js: JavaScript, subject: Value) -> Value:
    return js.wait(js.it.each(subject, lambda each: js.apply(each) if is_function(each) else each))


def _expect_failure(js: JavaScript, subject: Value) -> None:
    if not any(map(is_function, options(subject))):
        # The call that is meant to fail has already been made.
        js.process.codebase.shared(JavaScriptPlugin).note_expected_failure(js.process)

    def body() -> None:
        _run(js, subject)

    guarded(js.it, body, [Clause(None, lambda _: None)], expects=True)


def _check(js: JavaScript, matcher: str, subject: Value, other: Value, *, negated: bool = False) -> None:
    if matcher in _COMPARE_PROPERTIES and any(reach_of(each) & js.it.wanted for each in (subject, other)):
        js.apply(js.get(js.realm.find("Object"), "assign"), js.object(), subject, other)  # It runs their getters.
    if _THROWS.fullmatch(matcher) and not negated:
        _expect_failure(js, subject)
    elif _THROWS.fullmatch(matcher) or matcher in _RUNS:
        _run(js, subject)
    elif (condition := _condition(js, matcher, subject, other)) is not None:
        _require(js, negate(js.it, condition) if negated else condition)


class Expectation(Modelled):
    """`expect(subject)`, with the words that have followed it."""

    __slots__ = ("matcher", "negated", "subject")
    is_callable = True

    def __init__(self, subject: Value | None, matcher: str = "", *, negated: bool = False) -> None:
        Object.__init__(self)
        self.subject = subject
        self.matcher = matcher
        self.negated = negated

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name == "then":
            return MISSING
        if name in ("rejects", "rejected", "resolves", "eventually") and self.subject is not None:
            _check(js, name, self.subject, UNDEFINED, negated=self.negated)
            return Expectation(None)
        return Expectation(self.subject, name, negated=self.negated != (name == "not"))

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        if self.subject is not None:
            _check(js, self.matcher, self.subject, argument(arguments, 0), negated=self.negated)
        return Expectation(None)


class Expect(Modelled):
    __slots__ = ()
    is_callable = True

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name == "poll":
            return Native(name, lambda given: Expectation(_run(js, argument(given, 0))))
        if name in ("extend", "configure"):
            return Native(name, lambda _: self)
        # A soft assertion lets the test go on, and a matcher such as `expect.any` is no primitive.
        return MISSING if name == "then" else Native(name, lambda _: Expectation(None))

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return Expectation(argument(arguments, 0))


def _assertion(matcher: str, js: JavaScript, arguments: Arguments) -> Value:
    if matcher == "fail":
        raise Raised(js.assertion_error())
    _check(js, matcher, argument(arguments, 0), argument(arguments, 1))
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
    **{f"assert.{name}": partial(_assertion, name) for name in _NODE_MATCHERS},
}
VALUES: dict[str, Callable[[JavaScript], Value]] = {
    **dict.fromkeys(("chai.expect", "expect.expect", "expect.default"), lambda js: Expect()),
    "chai.assert": lambda js: Assert(),
}
ALIASES = {"assert/strict": "assert", "assert.strict": "assert"}
