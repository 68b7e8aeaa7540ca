"""Functions of text that the analyzer's own standard library computes, where the arguments are constants."""

from __future__ import annotations

import ast
import fnmatch
import inspect
import shlex
import string
import textwrap
from collections.abc import Callable
from functools import partial
from urllib import parse

from chroma_lint.engine.values import Const, Value
from chroma_lint.python.semantics.host import NotConstant, pure
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model

MAX_LITERAL = 200
MAX_WILDCARDS = 4
_ALPHABETS = ("ascii_letters", "ascii_lowercase", "ascii_uppercase", "digits", "hexdigits", "punctuation", "whitespace")
_OF_URLS = (
    "parse_qs",
    "parse_qsl",
    "quote",
    "quote_plus",
    "unquote",
    "urlencode",
    "urljoin",
    "urlunparse",
    "urlunsplit",
)


def _literal(text: str) -> object:
    if len(text) > MAX_LITERAL or sum(map(text.count, "([{")) > MAX_LITERAL // 10 or "\\" in text:
        raise NotConstant
    value = ast.literal_eval(text)
    if isinstance(value, (set, bytes)):
        raise NotConstant
    return value


def _fits(name: str, pattern: str) -> bool:
    if pattern.count("*") > MAX_WILDCARDS:
        raise NotConstant
    return fnmatch.fnmatchcase(name, pattern)


def _url_parts(url: str, scheme: str = "") -> dict[str, object]:
    parts = parse.urlparse(url, scheme)
    return parts._asdict() | {name: getattr(parts, name) for name in ("hostname", "port", "username", "password")}


def _alphabet(name: str, py: Python) -> Value:
    return Const(getattr(string, name))


FUNCTIONS: dict[str, Model] = {
    **{f"urllib.parse.{name}": pure(getattr(parse, name)) for name in _OF_URLS},
    **{f"shlex.{name}": pure(getattr(shlex, name)) for name in ("split", "quote", "join")},
    **dict.fromkeys(("fnmatch.fnmatch", "fnmatch.fnmatchcase"), pure(_fits)),
    **{f"textwrap.{name}": pure(getattr(textwrap, name)) for name in ("dedent", "indent", "shorten", "fill", "wrap")},
    "inspect.cleandoc": pure(inspect.cleandoc),
    "string.capwords": pure(string.capwords),
    "ast.literal_eval": pure(_literal),
    "_model.url_parts": pure(_url_parts),
}
VALUES: dict[str, Callable[[Python], Value]] = {f"string.{name}": partial(_alphabet, name) for name in _ALPHABETS}
