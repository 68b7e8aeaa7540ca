"""`JSON`."""

from __future__ import annotations

import json
import math
from contextlib import suppress

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.values import Arguments, Const, Unknown, Value, current, integer
from chroma_lint.javascript.semantics import errors, implicit, keyed
from chroma_lint.javascript.semantics.builtins.support import on_first
from chroma_lint.javascript.semantics.conversions import spell
from chroma_lint.javascript.semantics.host import MAX_DEPTH, NotConstant, from_host
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    Model,
    Object,
    Symbol,
    argument,
    is_function,
    is_nullish,
    is_undefined,
)

_MAX_VALUES = 2000


class _Writer:
    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.count = 0

    def data(self, value: Value, depth: int = 0) -> object:
        """What is written, or `undefined`."""
        js, value = self.js, current(value)
        self.count += 1
        if depth > MAX_DEPTH or self.count > _MAX_VALUES:
            raise NotConstant
        if isinstance(value, Object) and is_function(method := js.get(value, "toJSON")):
            value = js.apply(method, this=value)
        if isinstance(value, Const):
            return None if isinstance(value.value, float) and not math.isfinite(value.value) else value.value
        if is_function(value) or isinstance(value, Symbol):
            return UNDEFINED.value
        if not isinstance(value, (Object, Seq)) or keyed.others(js, value) is not None:
            raise NotConstant
        held = {name: self.data(each, depth + 1) for name, each in js.entries(value)}
        if isinstance(value, Seq):
            return [None if each is UNDEFINED.value else each for each in held.values()][: len(value.items.known)]
        return {name: each for name, each in held.items() if each is not UNDEFINED.value}


def _stringify(js: JavaScript, value: Value, arguments: Arguments) -> Value:
    replacer, indent = argument(arguments, 1), argument(arguments, 2)
    if is_nullish(replacer) and (is_undefined(indent) or 0 < (integer(indent) or 0) <= 10):
        with suppress(NotConstant):
            if (data := _Writer(js).data(value)) is UNDEFINED.value:
                return UNDEFINED
            separators = (",", ":" if is_undefined(indent) else ": ")
            return Const(json.dumps(data, ensure_ascii=False, indent=integer(indent), separators=separators))
    implicit.may_use(js, [value], implicit.SERIALISED)
    implicit.may_run(js, replacer, value, "JSON.stringify() calls it for each property")
    text = js.data(value, truth=isinstance(value, (Object, Seq)) or None, plain=True)
    if is_nullish(replacer):
        text.attributes().made[PAYLOAD] = value
    return text


def _parse(js: JavaScript, text: Value, arguments: Arguments) -> Value:
    if len(arguments.positional) == 1:
        if isinstance(text, Const):
            with suppress(ValueError, RecursionError):
                return from_host(js, json.loads(spell(text.value)), text.origin)
            return errors.fail(js, "SyntaxError", "what is parsed is no JSON")
        if isinstance(text, Unknown) and PAYLOAD in text.attributes().made:
            # The usual way to copy configuration keeps what is known of it.
            return js.apply(js.realm.find("$throughJson"), text.attributes().made[PAYLOAD])
    implicit.may_use(js, [text], implicit.CONVERTED)
    implicit.may_run(js, argument(arguments, 1), UNDEFINED, "JSON.parse() calls it for each property")
    js.it.may_raise(LIBRARY_ERROR)
    return js.data(text, plain=True)


FUNCTIONS: dict[str, Model] = {"JSON.parse": on_first(_parse), "JSON.stringify": on_first(_stringify)}
