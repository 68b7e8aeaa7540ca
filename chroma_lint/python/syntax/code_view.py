"""Source with its prose taken out, line for line, so that regular expressions can look at the code."""

from __future__ import annotations

import re

MAX_STRING = 200

# A string that never closes ends with its line or the file, which keeps the search linear.
STRING = (
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*(?:"""|\\?\Z)'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*(?:'''|\\?\Z)"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"
)
_COMMENT_OR_STRING = re.compile(rf"#[^\n]*|{STRING}", re.DOTALL)
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FIELD_PIECE = re.compile(r"[{}]|[^{}]+")


def code_view(text: str) -> str:
    """Drops comments and long strings. Of a long f-string the replacement fields stay, in parentheses."""
    return _COMMENT_OR_STRING.sub(_shorten, text)


def _shorten(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "#":
        return ""
    if len(token) <= MAX_STRING + 2 or (len(token) <= MAX_STRING + 6 and token[0] == token[1]):
        return token.replace("\n", "\n,")  # so that no line of a string looks like a statement
    start = match.start()
    if _FORMAT_PREFIX.search(match.string, max(start - 2, 0), start):
        return f"({_fields(token)})"
    return "(" + "\n" * token.count("\n") + ")"


def _fields(token: str) -> str:
    kept = []
    depth = 0
    escaped = False
    for match in _FIELD_PIECE.finditer(token):
        piece = match[0]
        if escaped:
            escaped = False
        elif piece == "{" and not depth and token.startswith("{", match.end()):
            escaped = True
        elif piece == "{":
            depth += 1
            kept.append("(")
        elif piece == "}" and depth:
            depth -= 1
            kept.append("),")
        else:
            kept.append(piece if depth else "\n" * piece.count("\n"))
    return "".join(kept) + ")" * depth
