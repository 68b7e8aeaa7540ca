"""The `re` module. A pattern is run only on known text, and only where it can't take long."""

from __future__ import annotations

import math
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from chroma_lint.engine import libraries, strings
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Cause,
    Const,
    Native,
    Obj,
    Text,
    Unknown,
    Value,
    integer,
    string,
)
from chroma_lint.python.semantics.host import compute, from_host, pure
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model, Modelled, unwrap

MAX_WORK = 10**8
MAX_MATCHES = 200
MAX_REPLACEMENT = 1000
_ATOM = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|[:=!]|<[=!])", re.S)
_ONE_CHARACTER = re.compile(r"(?:\[(?:\\.|[^\]\\])+\]|\\[sSwWdD.-]|[\w /-])\+?")
_SEPARATED = re.compile(r"\((?:\?:)?(\\\W|[-_/,:])(?![?*{])(?:\[[^\]]*\]|\\.|[^()|\[\\])*\)[*+{]")
_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "X", "VERBOSE", "A", "ASCII", "U", "UNICODE")
_OF_A_MATCH = ("group", "groups", "groupdict", "start", "end", "span", "expand")
_PARAMETERS = {
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer"), ("string",)),
    "split": ("string", "maxsplit"),
    "sub": ("repl", "string", "count"),
}


def _is_quick(pattern: str, flags: int, text: str, *, is_anchored: bool) -> bool:
    """Whether a bound on the backtracking is small. It counts the ways to share the text out among the repeats."""
    shape = _ATOM.sub(lambda atom: "(" if atom[0][0] == "(" else ".", pattern)
    shape = re.sub(
        r"(?<=[^)\s])\{(\d)(?:,(\d))?\}", lambda count: "?" * (int(count[2] or count[1]) - int(count[1])), shape
    )
    has_comments = "#" in shape and (flags & re.VERBOSE or re.search(r"\(\?[a-zA-Z]*[x#]", pattern))
    if has_comments or len(shape) > MAX_MATCHES:
        return False
    literal = re.match(r"(?:\\(\W)|([\w%@<]))(?![?*{])", pattern)
    starts = text.count(literal[1] or literal[2]) if literal and "|" not in shape else len(text)
    starts = 1 if is_anchored else starts
    repeats, choices = sum(map(shape.count, "*+{")), sum(map(shape.count, "?|"))
    if repeated := re.findall(r"\)\s*[*+{]", shape):
        # `(\.\w+)*` goes round once for each dot at most.
        separators = [found[1][-1] for found in _SEPARATED.finditer(pattern)]
        rounds = 1 + (sum(map(text.count, separators)) if len(separators) == len(repeated) else len(text))
        repeats, choices = repeats * rounds, choices * rounds
    return choices < 64 and max(starts, 1) * math.comb(len(text) + repeats, repeats) * 2**choices <= MAX_WORK


class Match(Modelled):
    __slots__ = ("match",)
    type_names = ("re.Match",)

    def __init__(self, match: re.Match[str]) -> None:
        Obj.__init__(self)
        self.match = match

    def attribute(self, py: Python, name: str) -> Value:
        if name in ("string", "lastindex", "lastgroup", "pos", "endpos"):
            return Const(getattr(self.match, name))
        return Native(name, partial(pure(getattr(self.match, name)), py)) if name in _OF_A_MATCH else py.data()

    def item(self, py: Python, key: Value) -> Value:
        return pure(self.match.group)(py, Arguments([key]))


class Pattern(Modelled):
    __slots__ = ("flags", "source")
    type_names = ("re.Pattern",)

    def __init__(self, source: Value, flags: Value) -> None:
        Obj.__init__(self)
        self.source = source
        self.flags = flags

    def attribute(self, py: Python, name: str) -> Value:
        if name in _PARAMETERS:
            return Native(name, partial(self.run, py, name))
        return self.source if name == "pattern" else py.data(self.source)

    def run(self, py: Python, name: str, arguments: Arguments) -> Value:
        parameters = _PARAMETERS[name] + (("pos", "endpos") if _PARAMETERS[name] == ("string",) else ())
        given = {parameter: arguments.get(index, parameter) for index, parameter in enumerate(parameters)}
        if len(arguments.values()) > sum(value is not MISSING for value in given.values()):
            return py.data(*arguments.values())
        return py.it.each(given["string"], lambda text: self._run(py, name, unwrap(text), given))

    def _compiled(self, py: Python, name: str, text: str) -> re.Pattern[str] | None:
        source, flags = string(self.source), integer(self.flags)
        if source is None or flags is None:
            return None
        if not (py.it.frame.module.is_model or _is_quick(source, flags, text, is_anchored=name.endswith("match"))):
            return None
        with suppress(re.error, ValueError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return re.compile(source, flags & ~re.DEBUG)
        return None

    def _run(self, py: Python, name: str, text: Value, given: dict[str, Value]) -> Value:
        known = string(text)
        compiled = None if known is None else self._compiled(py, name, known)
        limit = given.get("count") or given.get("maxsplit", MISSING)
        count = 0 if limit is MISSING else integer(limit)
        bounds = [given.get(each, MISSING) for each in ("pos", "endpos")]
        start, end = (
            usual if each is MISSING else integer(each) for each, usual in zip(bounds, (0, sys.maxsize), strict=True)
        )
        if start is None or end is None or (bounds != [MISSING, MISSING] and compiled is None):
            vague = py.it.unknown("the pattern is run on a part that isn't known", doubtful=known is not None)
            return py.data(text, vague)
        if known is None or compiled is None or count is None:
            return self._estimate(py, name, text, given)
        if name in ("findall", "split"):
            return from_host(compiled.findall(known, start, end) if name == "findall" else compiled.split(known, count))
        if name not in ("sub", "finditer"):
            match = getattr(compiled, name)(known, start, end)
            return NONE if match is None else Match(match)
        matches = list(compiled.finditer(known, start, end))[: count or None]
        if len(matches) > MAX_MATCHES or len(string(given.get("repl", NONE)) or "") > MAX_REPLACEMENT:
            return self._estimate(py, name, text, given)
        return py.list(*map(Match, matches)) if name == "finditer" else _substitute(py, text, matches, given["repl"])

    def _estimate(self, py: Python, name: str, text: Value, given: dict[str, Value]) -> Value:
        source = string(self.source)
        fixed = [py.it.unknown("a pattern is too slow to be run", doubtful=True)] if string(text) is not None else []
        if name in ("match", "fullmatch", "search"):
            found: Value = either(text, self.source, *fixed)
            if source is not None and integer(self.flags) == 0:
                guess = strings.matches(text, source, anchored=name != "search")
                is_guess_better = (
                    guess is FALSE or (guess is TRUE and name != "fullmatch") or (guess.is_open and not fixed)
                )
                found = guess if is_guess_better else found
            match = py.data(text, *fixed).derived(truth=True)
            return lift(py.it, lambda outcome: match if py.it.truth(outcome) else NONE, found)
        replacement = given.get("repl", NONE)
        if isinstance(text, Text) and given.get("count") is MISSING and _ONE_CHARACTER.fullmatch(source or ""):
            # Characters are replaced one by one, so the known parts can be treated on their own.
            parts = [
                self._run(py, name, Const(p, text.origin), given) if isinstance(p, str) else p.derived()
                for p in text.parts
            ]
            return strings.concatenate(py.it, parts)
        cause = Cause("it is handed to re.sub(), which may call it", py.it.place())
        libraries.may_call(py.it, callbacks_in(py.it, [replacement]), cause)
        return py.data(text, self.source, replacement, *fixed)


def _substitute(py: Python, text: Value, matches: list[re.Match[str]], replacement: Value) -> Value:
    known, origin, position = string(text) or "", strings.origin_of([text]), 0
    pieces: list[Value] = []
    for match in matches:
        pieces += [
            Const(known[position : match.start()], origin),
            py.it.each(replacement, partial(_replace, py, match)),
        ]
        position = match.end()
    return strings.concatenate(py.it, [*pieces, Const(known[position:], origin)])


def _replace(py: Python, match: re.Match[str], replacement: Value) -> Value:
    if string(replacement) is not None:
        with suppress(re.error):
            return compute(py, match.expand, Arguments(), replacement)
        return py.data()
    is_text = isinstance(replacement, (Text, Unknown))
    return replacement if is_text else py.it.to_text(py.it.apply(replacement, Match(match)))


def _compile(py: Python, arguments: Arguments) -> Value:
    source = arguments.get(0, "pattern")
    return source if isinstance(source, Pattern) else Pattern(source, arguments.get(1, "flags", Const(0)))


def _with_pattern(name: str, py: Python, arguments: Arguments) -> Value:
    names = ("pattern", *_PARAMETERS[name], "flags")
    source, *given, flags = (arguments.get(index, parameter) for index, parameter in enumerate(names))
    rest = Arguments([], {key: value for key, value in zip(names[1:], given, strict=False) if value is not MISSING})

    def run(option: Value) -> Value:
        pattern = option if isinstance(option, Pattern) else Pattern(option, Const(0) if flags is MISSING else flags)
        return pattern.run(py, name, rest)

    return py.it.each(source, run)


def _flag(name: str, py: Python) -> Value:
    return Const(int(re.RegexFlag[name]))


FUNCTIONS: dict[str, Model] = {
    **{f"re.{name}": partial(_with_pattern, name) for name in _PARAMETERS},
    "re.compile": _compile,
    "re.escape": pure(re.escape),
}
VALUES: dict[str, Callable[[Python], Value]] = {f"re.{name}": partial(_flag, name) for name in _FLAGS}
