"""Strings. What takes a pattern is in `regexps`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote, unquote

from chroma_lint.engine import strings
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import Arguments, Const, Text, Unknown, Value, integer, string
from chroma_lint.javascript.semantics.builtins.support import giving, on_this, pure, undefined, whole
from chroma_lint.javascript.semantics.conversions import spell
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, argument, this_of


def _units(function: Callable[..., object]) -> Model:
    """A method that counts in UTF-16 units, which are characters as long as there are no surrogates."""

    def checked(text: str, *arguments: object) -> object:
        if not text.isascii() and max(text) > "\uffff":
            raise ValueError
        return function(text, *arguments)

    return pure(checked, method=True)


def _substring(text: str, start: object = 0, end: object = undefined) -> str:
    low, high = sorted((max(whole(start), 0), max(whole(end, len(text)), 0)))
    return text[low:high]


def _padding(text: str, size: object, filler: object = undefined) -> str:
    missing, filler = whole(size) - len(text), " " if filler is undefined else spell(filler)
    return _repeat(filler, max(missing, 0))[: max(missing, 0)]


def _repeat(text: str, count: object) -> str:
    if len(text) * whole(count) > strings.MAX_LENGTH:
        raise ValueError
    return text * whole(count)


def _cutting(model: Model) -> Model:
    """Cutting off the end of a partly known string keeps its start."""

    def cut(js: JavaScript, text: Value, arguments: Arguments) -> Value:
        end = integer(argument(arguments, 1))
        if (
            not isinstance(text, Text)
            or not text.prefix.isascii()
            or integer(argument(arguments, 0)) != 0
            or not end
            or end < 0
        ):
            return model(js, replace(arguments, receiver=text))
        rest = () if end <= len(text.prefix) else (js.data(text, plain=True),)
        return strings.from_parts((text.prefix[:end], *rest), text.origin)

    return on_this(cut)


def _keeping_holes(change: Callable[[str], str]) -> Model:
    def apply(js: JavaScript, text: Value) -> Value:
        if string(text) is not None:
            return strings.through(change, text)
        if isinstance(text, Unknown) and change is not str.upper:
            return text  # near enough: a guard on `name.toLowerCase()` is a guard on the name
        if not isinstance(text, Text):
            return js.data(text, plain=True)
        renewed = strings.from_parts(part if isinstance(part, str) else part.derived() for part in text.parts)
        return strings.through(change, renewed)

    return lambda js, arguments: lift(js.it, lambda text: apply(js, text), this_of(arguments))


def _search(test: Callable[[Value, str], Value], exact: Callable[..., bool]) -> Model:
    """A test that narrows a string which is only partly known."""

    def model(js: JavaScript, arguments: Arguments) -> Value:
        def one(text: Value, wanted: Value) -> Value:
            word = string(wanted)
            return (
                either(text, wanted)
                if word is None or not isinstance(text, (Text, Unknown, Const))
                else test(text, word)
            )

        if len(arguments.positional) != 1:
            return _units(exact)(js, arguments)
        return lift(js.it, one, this_of(arguments), js.it.to_text(argument(arguments, 0)))

    return model


def _concat(js: JavaScript, arguments: Arguments) -> Value:
    return strings.concatenate(js.it, [js.it.to_text(value) for value in (this_of(arguments), *arguments.values())])


def _raw(js: JavaScript, arguments: Arguments) -> Value:
    texts = js.it.iterate(js.get(argument(arguments, 0), "raw")).known
    pieces = [piece for index, text in enumerate(texts) for piece in (argument(arguments, index), text)][1:]
    return strings.concatenate(js.it, [js.it.to_text(piece) for piece in pieces]) if texts else js.data(plain=True)


_METHODS: dict[str, Callable[..., object]] = {
    "at": lambda text, index=0: text[whole(index)] if -len(text) <= whole(index) < len(text) else undefined,
    "charAt": lambda text, index=0: text[whole(index) :][:1] if whole(index) >= 0 else "",
    "charCodeAt": lambda text, index=0: ord(text[whole(index)]),
    "codePointAt": lambda text, index=0: ord(text[whole(index)]),
    "indexOf": lambda text, wanted, start=0: text.find(spell(wanted), max(whole(start), 0)),
    "lastIndexOf": lambda text, wanted: text.rfind(spell(wanted)),
    "padEnd": lambda text, *how: text + _padding(text, *how),
    "padStart": lambda text, *how: _padding(text, *how) + text,
    "repeat": _repeat,
}
_CUTS: dict[str, Callable[..., object]] = {
    "slice": lambda text, start=0, end=undefined: text[whole(start) : whole(end, len(text))],
    "substr": lambda text, start=0, size=undefined: text[whole(start) :][: max(whole(size, len(text)), 0)],
    "substring": _substring,
}
_CHANGES: dict[str, Callable[[str], str]] = {
    "toLocaleLowerCase": str.lower,
    "toLocaleUpperCase": str.upper,
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "trimEnd": str.rstrip,
    "trimStart": str.lstrip,
}
FUNCTIONS: dict[str, Model] = {
    "String": lambda js, given: js.it.to_text(argument(given, 0)) if given.values() else Const(""),
    "String.fromCharCode": pure(lambda *codes: "".join(chr(whole(code) % 2**16) for code in codes)),
    "String.raw": _raw,
    **{f"String.prototype.{name}": _units(function) for name, function in _METHODS.items()},
    **{f"String.prototype.{name}": _cutting(_units(function)) for name, function in _CUTS.items()},
    **{f"String.prototype.{name}": giving("string", _keeping_holes(change)) for name, change in _CHANGES.items()},
    "String.prototype.concat": _concat,
    "String.prototype.toString": lambda js, given: this_of(given),
    "String.prototype.startsWith": _search(
        lambda text, word: strings.starts_with(text, [word]),
        lambda text, word, start: text.startswith(word, whole(start)),
    ),
    "String.prototype.endsWith": _search(
        lambda text, word: strings.starts_with(text, [word], at_end=True),
        lambda text, word, end: text[: whole(end)].endswith(word),
    ),
    "String.prototype.includes": _search(strings.contains, lambda text, word, start: word in text[whole(start) :]),
    "encodeURIComponent": pure(lambda text, *_: quote(spell(text), safe="!'()*")),
    "encodeURI": pure(lambda text, *_: quote(spell(text), safe="!'()*#$&+,/:;=?@")),
    "decodeURIComponent": pure(lambda text, *_: unquote(spell(text), errors="strict")),
}
