"""Puts an argument into a call, and breaks the lines as a formatter would."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from chroma_lint.fixes.document import Document

_NOTHING = cst.SimpleWhitespace("")
_TIGHT_EQUAL = cst.AssignEqual(_NOTHING, _NOTHING)


def keyword(name: str, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(name), _TIGHT_EQUAL)


def bare(argument: cst.Arg) -> cst.Arg:
    """Without the comma and white space that follow it."""
    return argument.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=_NOTHING)


@dataclass(frozen=True)
class CallLayout:
    document: Document
    original: cst.Call
    width: int

    def put(self, call: cst.Call, index: int, argument: cst.Arg) -> cst.Call:
        """Replaces the argument at `index`, or adds one if that is past the last."""
        line = self.document.parsed.line(self.original)
        arguments = list(call.args)
        is_new = index == len(arguments)
        if is_new:
            inline = [*map(bare, arguments[-1:]), argument]
            arguments[-1:] = inline
        else:
            old = arguments[index]
            arguments[index] = argument.with_changes(comma=old.comma, whitespace_after_arg=old.whitespace_after_arg)
        edited = call.with_changes(args=arguments)

        if "\n" not in self._code(self.original):
            text = self.document.lines[line - 1]
            length = len(text) + len(self._code(edited)) - len(self._code(self.original))
            # A comment such as `noqa` has to stay on the line where the call starts.
            return edited if length <= self.width or "#" in text else self._explode(edited, index, self._indent(line))
        if not call.args:
            return edited
        neighbour = self.document.parsed.line(self.original.args[min(index, len(call.args) - 1)].value)
        if neighbour > line:
            indent = self._indent(neighbour)
        elif isinstance(call.whitespace_before_args, cst.ParenthesizedWhitespace) or is_new:
            indent = " " * (self.document.parsed.place(self.original.args[0])[1] - 1)
        else:
            return edited
        arguments[index] = self._fit(arguments[index], indent)
        if is_new:
            arguments[-2:] = _on_next_line(call.args[-1], arguments[-1], indent)
        return call.with_changes(args=arguments)

    def _explode(self, call: cst.Call, index: int, outer: str) -> cst.Call:
        inner = outer + self.document.module.default_indent
        arguments = [self._fit(each, inner) if at == index else each for at, each in enumerate(map(bare, call.args))]
        indents = [*[inner] * (len(arguments) - 1), outer]
        return call.with_changes(
            whitespace_before_args=_newline(inner),
            args=[
                each.with_changes(comma=cst.Comma(whitespace_after=_newline(indent)))
                for each, indent in zip(arguments, indents, strict=True)
            ],
        )

    def _fit(self, argument: cst.Arg, outer: str) -> cst.Arg:
        """Breaks a conditional that is too long for its line."""
        value = argument.value
        if not isinstance(value, cst.IfExp) or len(outer) + len(self._code(bare(argument))) < self.width:
            return argument
        inner = outer + self.document.module.default_indent
        broken = value.with_changes(
            lpar=[cst.LeftParen(_newline(inner))],
            whitespace_before_if=_newline(inner),
            whitespace_before_else=_newline(inner),
            rpar=[cst.RightParen(_newline(outer))],
        )
        return argument.with_changes(value=broken)

    def _code(self, node: cst.CSTNode) -> str:
        return self.document.module.code_for_node(node)

    def _indent(self, line: int) -> str:
        text = self.document.lines[line - 1]
        return text[: len(text) - len(text.lstrip())]


def _on_next_line(last: cst.Arg, new: cst.Arg, indent: str) -> list[cst.Arg]:
    """A comment stays with the old last argument; the trailing comma and the way to the bracket pass to the new."""
    has_comma = isinstance(last.comma, cst.Comma)
    tail = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else _NOTHING
    if not isinstance(tail, cst.ParenthesizedWhitespace):
        tail = last.whitespace_after_arg
    between = _newline(indent)
    if isinstance(tail, cst.ParenthesizedWhitespace):
        between = between.with_changes(first_line=tail.first_line, empty_lines=tail.empty_lines)
        tail = tail.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
    return [
        bare(last).with_changes(comma=cst.Comma(whitespace_after=between)),
        new.with_changes(comma=cst.Comma() if has_comma else cst.MaybeSentinel.DEFAULT, whitespace_after_arg=tail),
    ]


def _newline(indent: str) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(last_line=cst.SimpleWhitespace(indent))
