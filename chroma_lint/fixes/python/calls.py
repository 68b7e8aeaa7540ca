"""Reading and changing the arguments of a call."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from chroma_lint.fixes.document import Document, NoFix
from chroma_lint.fixes.edits import Replace
from chroma_lint.results import Place

_NOTHING = cst.SimpleWhitespace("")


def call_at(document: Document, place: Place, name: str = "") -> cst.Call:
    calls = document.nodes_on(place.line, cst.Call)
    here = [call for call in calls if document.parsed.place(call) == place[1:]]
    if not here:
        raise NoFix("the client isn't built by a call that is written here")
    # In `HttpClient().heartbeat()` two calls start at one place.
    call = next((each for each in here if called_name(each) == name), here[-1])
    if any(isinstance(node, cst.FormattedString) for node in document.around(call)):
        raise NoFix("the call is inside an f-string")
    return call


def called_name(call: cst.Call) -> str:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    return name.value if isinstance(name, cst.Name) else ""


def arguments_of(call: cst.Call, parameters: Sequence[str]) -> list[tuple[str, cst.BaseExpression]]:
    """Each with the parameter that it fills, or its star, or "" if that isn't known."""
    positional = iter(parameters)
    found = []
    for argument in call.args:
        if argument.star:
            positional = iter(())
        name = argument.keyword.value if argument.keyword else next(positional, "")
        found.append((argument.star or name, argument.value))
    return found


def keyword(name: str, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(name), cst.AssignEqual(_NOTHING, _NOTHING))


def with_argument(document: Document, call: cst.Call, new: cst.Arg) -> Replace:
    """Adds a last argument: on a line of its own, if the one before has that."""
    if not call.args:
        return Replace(document.path, call, call.with_changes(args=[new]))
    last = call.args[-1]
    has_comma = isinstance(last.comma, cst.Comma)
    tail = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else _NOTHING
    if not isinstance(tail, cst.ParenthesizedWhitespace):
        tail = last.whitespace_after_arg
    between: cst.BaseParenthesizableWhitespace = cst.SimpleWhitespace(" ")
    line = document.parsed.line(last.value)
    if line > document.parsed.line(call):
        text = document.lines[line - 1]
        between = cst.ParenthesizedWhitespace(last_line=cst.SimpleWhitespace(text[: len(text) - len(text.lstrip())]))
        if isinstance(tail, cst.ParenthesizedWhitespace):  # A comment stays with its argument.
            between = between.with_changes(first_line=tail.first_line, empty_lines=tail.empty_lines)
            tail = tail.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
    arguments = [
        *call.args[:-1],
        last.with_changes(comma=cst.Comma(whitespace_after=between), whitespace_after_arg=_NOTHING),
        new.with_changes(comma=cst.Comma() if has_comma else cst.MaybeSentinel.DEFAULT, whitespace_after_arg=tail),
    ]
    return Replace(document.path, call, call.with_changes(args=arguments))


def enclosed(value: cst.BaseExpression) -> cst.BaseExpression:
    """In brackets, if it would otherwise bind more loosely than what it is put into."""
    is_loose = isinstance(value, (cst.IfExp, cst.BooleanOperation, cst.Lambda, cst.NamedExpr)) and not value.lpar
    return value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()]) if is_loose else value
