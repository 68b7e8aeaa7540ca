"""Zod. What isn't modelled gives an unknown value."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.libraries import is_test_data
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Items,
    Native,
    Text,
    Unknown,
    Value,
    is_none,
    string,
)
from chroma_lint.javascript.libraries.schema_checks import accepts
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics import keyed
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Modelled,
    Object,
    argument,
    is_function,
    is_object,
    is_undefined,
)

_PASSES_ON = re.compile(
    r"string|number|boolean|enum|nativeEnum|literal|any|unknown|url|email|uuid|int|positive|nonnegative|min|max|gte?"
    r"|lte?|length|regex|startsWith|endsWith|nonempty|nullable|describe|meta|refine|superRefine|check|strict|readonly"
    r"|brand|required|array|record|union"
)
_LOOSENS = ("partial", "deepPartial", "or", "catch", "omit", "pick", "merge")
"""After one of these, the earlier words no longer say what is valid."""


class Schema(Modelled):
    """A chain of words, such as `z.string().default("x")`: the last one, its arguments, and the chain before it."""

    __slots__ = ("before", "given", "word")
    is_callable = True

    def __init__(self, before: Schema | None = None, word: str = "", given: tuple[Value, ...] = ()) -> None:
        Object.__init__(self)
        self.before = before
        self.word = word
        self.given = given

    def held(self) -> list[Value]:
        return [*self.given, *filter(None, [self.before])]

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in ("parse", "parseAsync", "safeParse", "safeParseAsync"):
            return Native(name, partial(self._parse, js, name))
        if name == "ZodError":
            return js.library.external("zod.ZodError")
        if name == "z" or (name == "default" and self.before is None):
            return self
        if name == "shape" and self.word == "object":
            return self.given[0]
        return MISSING if name in ("then", "__esModule", "prototype") else Schema(self, name)

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return Schema(self.before, self.word, tuple(arguments.positional))

    def _parse(self, js: JavaScript, method: str, arguments: Arguments) -> Value:
        def parse() -> Value:
            return _apply(js, self, argument(arguments, 0))

        if not method.startswith("safe"):
            return js.jobs.capture(parse) if method.endswith("Async") else parse()
        return js.apply(js.library.value("zod-results.safely"), Native("parse", lambda _: parse()))

    def _check(self, js: JavaScript, value: Value) -> None:
        is_converted = self.before is not None and self.before.word == "coerce"
        verdict = is_converted or accepts(js, self.word, self.given, value)
        if verdict is False:
            _refuse(js)
        elif verdict is None and is_test_data(js.it, value):
            cause = Cause(f"chroma-lint can't tell whether Zod's {self.word}() accepts the value", js.it.place())
            fork(js.it, [partial(_refuse, js), lambda: None], cause)

    def apply(self, js: JavaScript, value: Value) -> Value:
        word, first = self.word, next(iter(self.given), UNDEFINED)
        if self.before is None:
            return value
        if word in ("default", "prefault") and is_undefined(value):
            value = js.apply(first) if is_function(first) else first
        elif (word in ("optional", "nullish") and is_undefined(value)) or (
            word in ("nullable", "nullish") and is_none(value)
        ):
            return value
        elif word in _LOOSENS:
            return self._unmodelled(js)
        elif word == "preprocess":
            return _apply(js, self.given[-1], js.apply(first, value))
        result = value if word == "array" and not self.given else _apply(js, self.before, value)
        js.it.for_each(result, partial(self._check, js))
        if word in ("strict", "strictObject") and type(value) is Object:
            declared = dict(js.entries(result if word == "strict" else first))
            if any(name not in declared for name, _ in js.entries(value)) and not isinstance(result, Unknown):
                _refuse(js)
        if word in ("object", "strictObject", "looseObject", "extend"):
            made = _merged(js, *([result] if word in ("looseObject", "extend") else []))
            for name, schema in js.entries(first):
                js.put(made, name, _apply(js, schema, Setting(js, value)[name].value))
            return made
        if word in ("refine", "superRefine", "check") and is_function(first):
            js.wait(js.apply(first, result, js.it.unknown("it is Zod's context", truth=True)))
        if word == "array" and isinstance(result, Seq):
            element = first if self.given else self.before
            known, rest = result.items.known, result.items.rest
            return Seq(
                "array", Items(tuple(_apply(js, element, each) for each in known), rest and _apply(js, element, rest))
            )
        if word == "record" and type(result) is Object:
            return js.object({name: _apply(js, self.given[-1], each) for name, each in js.entries(result)})
        if word in ("passthrough", "loose"):
            return _merged(js, value, result)
        if word in ("transform", "pipe"):
            return js.wait(js.apply(first, result)) if word == "transform" else _apply(js, first, result)
        if self.before.word == "coerce" and word in ("string", "number", "boolean"):
            return js.apply(js.realm.find(word.title()), result)
        if word in ("trim", "toLowerCase") and (text := string(result)) is not None:
            return Const(text.strip() if word == "trim" else text.lower())
        passes_on = word in ("default", "prefault", "optional", "nullish", "coerce") or _PASSES_ON.fullmatch(word)
        if word in ("array", "record", "union") and not isinstance(result, (Const, Text)):
            self._may_run_callbacks(js)
        return result if passes_on and not (word == "union" and is_object(result)) else self._unmodelled(js)

    def _unmodelled(self, js: JavaScript) -> Value:
        self._may_run_callbacks(js)
        return js.it.unknown(f"it comes from Zod's {self.word}(), which isn't modelled", doubtful=True)

    def _may_run_callbacks(self, js: JavaScript) -> None:
        libraries.may_call(js.it, [self], Cause("a Zod schema may call it", js.it.place()))


def _refuse(js: JavaScript) -> None:
    error = js.it.unknown("it is Zod's error", doubtful=True, truth=True)
    js.put(error, "name", Const("ZodError"))
    raise Raised(error)


def _merged(js: JavaScript, *sources: Value) -> Value:
    made = js.object()
    for source in sources:
        keyed.copy(js, made, source)
    return made


def _apply(js: JavaScript, schema: Value, value: Value) -> Value:
    def one(chosen: Value) -> Value:
        return js.it.each(value, partial(chosen.apply, js)) if isinstance(chosen, Schema) else js.data(chosen)

    return js.it.each(schema, one)


PACKAGES: dict[str, Callable[[], Value]] = dict.fromkeys(("zod", "zod/v3", "zod/v4"), Schema)
