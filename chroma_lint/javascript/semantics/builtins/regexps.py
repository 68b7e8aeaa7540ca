"""Regular expressions, and the methods of strings that take a pattern."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import partial

from chroma_lint.engine import libraries, strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import MAX_KNOWN_ITEMS
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import (
    Arguments,
    Cause,
    Const,
    Items,
    Text,
    Unknown,
    Value,
    boolean,
    integer,
    options,
    string,
)
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.builtins.patterns import translate
from chroma_lint.javascript.semantics.builtins.support import on_this
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    NULL,
    UNDEFINED,
    Model,
    Object,
    argument,
    is_function,
    is_undefined,
    this_of,
    traits_of,
)

_REFERENCE = re.compile(r"\$(?:(\d)|<(\w+)>|([$&`']))")


class RegExp(Object):
    __slots__ = ()

    @property
    def position(self) -> Hashable:  # type: ignore[override]
        return "lastIndex" if {"g", "y"}.intersection(self.flags or "") else None

    @property
    def flags(self) -> str | None:
        return string(self.slots.get("flags", NULL))

    def compiled_for(self, text: Value) -> re.Pattern[str] | None:
        source, known = string(self.slots.get("source", NULL)), string(text)
        pattern = None if source is None or self.flags is None else translate(source, self.flags)
        return pattern.compiled if pattern and known is not None and pattern.is_quick_on(known) else None


def _make(js: JavaScript, arguments: Arguments) -> Value:
    given, flags = argument(arguments, 0), argument(arguments, 1)
    if isinstance(given, RegExp):
        given, flags = js.get(given, "source"), js.get(given, "flags") if is_undefined(flags) else flags
    made = RegExp(js.realm.prototype("RegExp"))
    made.slots.update(
        source=js.it.to_text(given), flags=Const("") if is_undefined(flags) else flags, lastIndex=Const(0)
    )
    for name, flag in (("global", "g"), ("ignoreCase", "i"), ("multiline", "m")):
        made.slots[name] = either(flags) if made.flags is None else boolean(flag in made.flags)
    traits_of(made).hidden.update(made.slots)
    return made


def _result(js: JavaScript, match: re.Match[str], text: Value) -> Value:
    def group(found: str | None) -> Value:
        return UNDEFINED if found is None else Const(found, strings.origin_of([text]))

    array = js.array(*map(group, (match[0], *match.groups())))
    groups = {name: group(found) for name, found in match.groupdict().items()}
    array.slots.update(index=Const(match.start()), input=text, groups=js.object(groups) if groups else UNDEFINED)
    return array


def _execute(js: JavaScript, regexp: RegExp, text: Value) -> Value:
    pattern, is_global = regexp.compiled_for(text), regexp.position is not None
    start = integer(js.get(regexp, "lastIndex")) if is_global else 0
    if pattern is None or start is None:
        if is_global:
            js.put(regexp, "lastIndex", js.data(text, plain=True))
        return js.data(text, plain=True)
    match = pattern.search(string(text) or "", start)
    if is_global:
        js.put(regexp, "lastIndex", Const(match.end() if match else 0))
    return _result(js, match, text) if match else NULL


def _test(js: JavaScript, regexp: RegExp, text: Value) -> Value:
    source = string(js.get(regexp, "source"))
    if regexp.compiled_for(text) is not None:
        found = js.it.truth(_execute(js, regexp, text))
        return either(text) if found is None else Const(found, js.it.influence_on(text))
    # As with `toLowerCase`, a guard that ignores case is taken for one that doesn't.
    is_plain = regexp.flags == "" or (regexp.flags == "i" and isinstance(text, Unknown))
    return strings.matches(text, source, anchored=False) if source is not None and is_plain else either(text)


def _of_regexp(action: Callable[[JavaScript, RegExp, Value], Value]) -> Model:
    return on_this(
        lambda js, regexp, given: js.it.each(js.it.to_text(argument(given, 0)), lambda text: action(js, regexp, text)),
        RegExp,
    )


def _matches(text: Value, pattern: Value, *, every: bool = False) -> list[re.Match[str]] | None:
    """The first match, or all if the pattern is global. None if they aren't known."""
    known, word = string(text), string(pattern)
    compiled = (
        pattern.compiled_for(text)
        if isinstance(pattern, RegExp)
        else None
        if word is None
        else re.compile(re.escape(word))
    )
    if known is None or compiled is None:
        return None
    found = list(compiled.finditer(known))
    every = every or (isinstance(pattern, RegExp) and "g" in (pattern.flags or ""))
    return None if len(found) > MAX_KNOWN_ITEMS else found if every else found[:1]


def _with_pattern(action: Callable[[JavaScript, Value, Value, Arguments], Value]) -> Model:
    def model(js: JavaScript, text: Value, given: Arguments) -> Value:
        implicit.may_use(js, [each for each in options(argument(given, 0)) if type(each) is Object], implicit.CONVERTED)
        return js.it.each(argument(given, 0), lambda pattern: action(js, text, pattern, given))

    return on_this(model)


def _as_regexp(js: JavaScript, pattern: Value) -> RegExp:
    made = pattern if isinstance(pattern, RegExp) else _make(js, Arguments([pattern]))
    assert isinstance(made, RegExp)
    return made


def _match(js: JavaScript, text: Value, pattern: Value, arguments: Arguments) -> Value:
    regexp = _as_regexp(js, pattern)
    if (found := _matches(text, regexp)) is None:
        result = js.data(text, truth=True, plain=True)
        return lift(js.it, lambda matched: result if js.it.truth(matched) else NULL, _test(js, regexp, text))
    if not found:
        return NULL
    return (
        js.array(*(Const(match[0]) for match in found)) if "g" in (regexp.flags or "") else _result(js, found[0], text)
    )


def _match_all(js: JavaScript, text: Value, pattern: Value, arguments: Arguments) -> Value:
    found = _matches(text, _as_regexp(js, pattern), every=True)
    return (
        js.data(text, plain=True)
        if found is None
        else Seq("iterator", Items(tuple(_result(js, match, text) for match in found)))
    )


def _search(js: JavaScript, text: Value, pattern: Value, arguments: Arguments) -> Value:
    found = _matches(text, _as_regexp(js, pattern))
    return js.data(text, plain=True) if found is None else Const(found[0].start() if found else -1)


def _expand(match: re.Match[str], reference: re.Match[str]) -> str:
    if reference[3]:
        return {"$": "$", "&": match[0], "`": match.string[: match.start()], "'": match.string[match.end() :]}[
            reference[3]
        ]
    if reference[2]:
        return match.groupdict().get(reference[2]) or ""
    return match[int(reference[1])] or "" if 0 < int(reference[1]) <= len(match.groups()) else reference[0]


def _replace(js: JavaScript, text: Value, pattern: Value, arguments: Arguments, *, every: bool = False) -> Value:
    it, replacement = js.it, argument(arguments, 1)
    found, known = _matches(text, pattern, every=every), string(text) or ""
    if found is None:
        libraries.may_call(it, [replacement], Cause("a pattern may match", it.place()))
        return _replace_vaguely(js, text, pattern, replacement)
    pieces: list[Value] = []
    position = 0
    for match in found:
        if is_function(replacement):
            groups = js.iterate(_result(js, match, text)).known
            new = js.apply(replacement, *groups, Const(match.start()), text)
        elif (template := string(replacement)) is not None:
            new = Const(_REFERENCE.sub(partial(_expand, match), template))
        else:
            new = replacement
        pieces += (Const(known[position : match.start()], strings.origin_of([text])), it.to_text(new))
        position = match.end()
    return strings.concatenate(it, [*pieces, Const(known[position:], strings.origin_of([text]))])


def _replace_vaguely(js: JavaScript, text: Value, pattern: Value, replacement: Value) -> Value:
    """A pattern of single characters leaves a known start as it is, if it finds nothing there."""
    unknown = js.data(text, pattern, replacement, plain=True)
    source = string(js.get(pattern, "source")) if isinstance(pattern, RegExp) else re.escape(string(pattern) or "")
    is_single = re.fullmatch(r"(?:\[(?:[^\]\\]|\\.)+\]|\\[^bB]|[^\\^$])\+?", source or "", re.DOTALL)
    if isinstance(text, Text) and is_single and _matches(Const(text.prefix), pattern) == []:
        return strings.from_parts((text.prefix, unknown), text.origin)
    return unknown


def _split(js: JavaScript, text: Value, pattern: Value, arguments: Arguments) -> Value:
    if is_undefined(pattern):
        return js.array(text)
    found, known, limit = _matches(text, pattern, every=True), string(text) or "", argument(arguments, 1)
    if found is None or not isinstance(limit, Const):
        return Seq("array", Items((js.data(text, pattern, plain=True),), js.data(text, pattern, plain=True)))
    pieces: list[str | None] = []
    position = 0
    for match in found:
        if match.end() > position and match.start() < len(known):
            pieces += (known[position : match.start()], *match.groups())
            position = match.end()
    pieces += [known[position:]] if known or not found else []
    origin = strings.origin_of([text])
    return js.array(*(UNDEFINED if piece is None else Const(piece, origin) for piece in pieces[: integer(limit)]))


def _spell(js: JavaScript, arguments: Arguments) -> Value:
    source, flags = (js.get(this_of(arguments), name) for name in ("source", "flags"))
    return strings.concatenate(js.it, [Const("/"), js.it.to_text(source), Const("/"), js.it.to_text(flags)])


FUNCTIONS: dict[str, Model] = {
    "RegExp": _make,
    "RegExp.prototype.exec": _of_regexp(_execute),
    "RegExp.prototype.test": _of_regexp(_test),
    "RegExp.prototype.toString": _spell,
    "String.prototype.match": _with_pattern(_match),
    "String.prototype.matchAll": _with_pattern(_match_all),
    "String.prototype.replace": _with_pattern(_replace),
    "String.prototype.replaceAll": _with_pattern(partial(_replace, every=True)),
    "String.prototype.search": _with_pattern(_search),
    "String.prototype.split": _with_pattern(_split),
}
