"""Finds where libcst's nodes start in the text, several times faster than its `PositionProvider`.

It goes through the tree in the order of the text, and finds each name, literal and opening token in turn. Only
keywords, punctuation and comments may lie between them, so a tree that doesn't match the text is noticed.
"""

from __future__ import annotations

import dataclasses
import keyword
import re
from functools import cache

import libcst as cst

_KEYWORDS = "|".join(word for word in keyword.kwlist if word.islower())
_BETWEEN = re.compile(rf"(?:[-\s!%&()*+,./:;<=>@\[\\\]^{{|}}~]+|#.*|(?:{_KEYWORDS})\b)*")

_STRING = "start parts end"
_FIELD = "'{ expression conversion format_spec '}"
# A node's parts in the order of the text, where that of its fields won't do. `'def` is a token, and `^` its start.
_PARTS = {
    "Arg": "star keyword value",
    "Assert": "'assert test msg",
    "Asynchronous": "'async",
    "Attribute": "value attr",
    "Await": "'await expression",
    "BinaryOperation": "left right",
    "BitInvert": "'~",
    "BooleanOperation": "left right",
    "Break": "'break",
    "Call": "func '( args",
    "ClassDef": "decorators ^ 'class name type_parameters lpar bases keywords body",
    "CompFor": "asynchronous target iter ifs inner_for_in",
    "Continue": "'continue",
    "Decorator": "'@ decorator",
    "Del": "'del target",
    "Dict": "lbrace elements rbrace",
    "DictComp": "lbrace key value for_in rbrace",
    "Ellipsis": "'...",
    "Else": "'else body",
    "ExceptHandler": "'except type name body",
    "ExceptStarHandler": "'except type name body",
    "Finally": "'finally body",
    "For": "asynchronous 'for target iter body orelse",
    "FormattedString": _STRING,
    "FormattedStringExpression": _FIELD,
    "FunctionDef": "decorators ^ asynchronous 'def name type_parameters '( params returns body",
    "Global": "'global names",
    "If": "'if test body orelse",
    "IfExp": "body test orelse",
    "Import": "'import names",
    "ImportFrom": "'from module 'import names",
    "ImportStar": "'*",
    "IndentedBlock": "body",
    "Index": "value",
    "Lambda": "'lambda params body",
    "LazyImport": "'lazy names",
    "LazyImportFrom": "'lazy module 'import names",
    "LeftCurlyBrace": "'{",
    "LeftParen": "'(",
    "LeftSquareBracket": "'[",
    "List": "lbracket elements rbracket",
    "ListComp": "lbracket elt for_in rbracket",
    "Match": "'match subject cases",
    "MatchAs": "pattern name",
    "MatchCase": "'case pattern guard body",
    "MatchClass": "cls '( patterns kwds",
    "MatchList": "lbracket patterns",
    "MatchMapping": "lbrace elements rest",
    "Minus": "'-",
    "Module": "body",
    "Nonlocal": "'nonlocal names",
    "Not": "'not",
    "NotEqual": "",
    "Param": "name annotation default",
    "Parameters": "posonly_params params star_arg kwonly_params star_kwarg",
    "Pass": "'pass",
    "Plus": "'+",
    "Raise": "'raise exc cause",
    "Return": "'return value",
    "RightCurlyBrace": "'}",
    "RightParen": "')",
    "RightSquareBracket": "']",
    "Set": "lbrace elements rbrace",
    "SetComp": "lbrace elt for_in rbrace",
    "StarredDictComp": "lbrace value for_in rbrace",
    "StarredElement": "'* value",
    "Subscript": "value lbracket slice rbracket",
    "TemplatedString": _STRING,
    "TemplatedStringExpression": _FIELD,
    "Try": "'try body handlers orelse finalbody",
    "TryStar": "'try body handlers orelse finalbody",
    "Tuple": "elements rpar",
    "TypeAlias": "'type name type_parameters value",
    "TypeParam": "param default",
    "TypeParameters": "lbracket params",
    "While": "'while test body orelse",
    "With": "asynchronous 'with lpar items body",
    "Yield": "'yield value",
}
_NOTHING_TO_FIND = re.compile(r"whitespace|lines|colon|comma|equal|^[lr]par$|separator")


class Mismatch(Exception):
    """The tree is not that of the text."""


def start_offsets(module: cst.Module, text: str) -> dict[cst.CSTNode, int]:
    """For each statement, clause, expression and argument. An expression starts inside its own parentheses."""
    finder = _Finder(text)
    finder.visit(module)
    return finder.starts


@cache
def _parts_of(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    fields = (field.name for field in dataclasses.fields(kind) if not _NOTHING_TO_FIND.search(field.name))
    parts = _PARTS[kind.__name__].split() if kind.__name__ in _PARTS else list(fields)
    if issubclass(kind, (cst.BaseExpression, cst.MatchPattern)) and "lpar" in kind.__dataclass_fields__:
        return ("lpar", "^", *parts)
    return tuple(parts) if "^" in parts else ("^", *parts)


class _Finder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.cursor = 0
        self.starts: dict[cst.CSTNode, int] = {}
        self._starting: list[cst.CSTNode] = []
        """The nodes that start with the next thing found."""

    def visit(self, node: cst.CSTNode) -> None:
        for part in _parts_of(type(node)):
            if part == "^":
                self._starting.append(node)
            elif part[0] == "'":
                self._find_token(part[1:])
            else:
                value = getattr(node, part)
                if type(value) is str:
                    self._find_text(node, part, value)
                elif isinstance(value, (list, tuple)):
                    if part == "format_spec":
                        self._find_token(":")
                    for child in value:
                        self.visit(child)
                elif value is None:
                    if part == "name" and isinstance(node, (cst.MatchAs, cst.MatchStar)):
                        self._find_token("_")
                elif type(value) is not cst.MaybeSentinel:
                    self.visit(value)

    def _find_text(self, node: cst.CSTNode, part: str, text: str) -> None:
        if part == "end" or type(node) in (cst.FormattedStringText, cst.TemplatedStringText):
            offset = self.cursor
        elif not text:
            return
        elif text[0] in "*.":
            return self._find_token(text)
        else:
            offset = _BETWEEN.match(self.text, self.cursor).end()  # type: ignore[union-attr]
        if not self.text.startswith(text, offset):
            raise Mismatch
        self._found(offset, text)

    def _find_token(self, token: str) -> None:
        start = self.cursor
        while (offset := self.text.find(token, start)) >= 0:
            if (comment := self.text.find("#", start, offset)) < 0:
                return self._found(offset, token)
            start = self.text.index("\n", comment)
        raise Mismatch

    def _found(self, offset: int, text: str) -> None:
        while self._starting:
            self.starts[self._starting.pop()] = offset
        self.cursor = offset + len(text)
