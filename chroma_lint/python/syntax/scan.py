"""Finds what a Python file may load, without parsing it. It may say too much, never too little."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from chroma_lint.engine.source import Scan
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.text import encoding_of

# Every pattern that searches a whole file starts with a literal, which is many times faster than a class or `\b`.
# A carriage return stands for a backslash at the end of a line: white space in code, but the end of a comment.
_NAME = rb"[\w\x80-\xff]"
_DOTTED = rb"[\w\x80-\xff.]"
_IMPORT = re.compile(
    rb"import(?<!%simport)(?!%s)(?=[ \t\r]*(?:\(((?:[^#()]|#[^\r\n]*[\r\n])*)\)|([\w\x80-\xff.,* \t\r]*)))"
    % (_NAME, _NAME)
)
_FROM = re.compile(rb"(?:^|[;:\r])[ \t]*from(?!%s)([\w\x80-\xff. \t\r]+)\Z" % _NAME)
_COMMENT = re.compile(rb"#[^\r\n]*")
_SPACED_DOT = re.compile(rb"\s*\.\s*")
# How far back a line is searched, so that one enormous line costs linear time.
_REACH = 2000

_QUOTED = tuple(
    re.compile(rb"%s([\w\x80-\xff]*[.:][\w\x80-\xff.:]*)(?=(%s|\{|%%s))" % (quote, quote)) for quote in (b'"', b"'")
)
_MODULE_STRING = re.compile(rb"\.*(?!\d)%s+(?:\.%s+)*(?::(?!\d)%s+)?" % (_NAME, _NAME, _DOTTED))
_MODULE_OPTION = re.compile(rb"""-m(?:["']\s*,\s*["']|[ \t]+)(%s+)""" % _DOTTED)
_PLUGINS = re.compile(rb"pytest_plugins\b[^\n\[(]*(?:[\[(][^\])]*)?")
_WORD_STRING = re.compile(rb"""["'](%s+)["']""" % _DOTTED)
MAY_LOAD = re.compile(r"module|plugin|import|load|run|start|launch|locate|find_spec|get_data|files$")
"""Part of a function's name. Handed to such a function, even a lone word may be the name of a module."""
_HANDED_WORD = re.compile(rb"""\(\s*(?:\w+\s*=\s*)?["'](\w+)["']\s*[,)]""")
_LONGEST_CALLEE, _NO_NAME = 40, re.compile(r"\W")
_SCRIPT_END = re.compile(rb"\.py(?!%s)" % _NAME)
_PATH = re.compile(rb"[\w\x80-\xff./\\-]+")
_COMMAND_HINT = re.compile(rb"""["'{]|python|\brun\b""")

_LITERAL = rb"""\s*(?:\w+\s*=\s*)?[rRuU]?["']([^"'\n]*)["']\s*[,)]"""
_LOADERS = {
    name: re.compile(rb"%s\b(?:\s*\(%s)?" % (name, _LITERAL))
    for name in (b"import_module", b"__import__", b"importorskip", b"run_module", b"run_path")
}
_COMPUTED = {
    **{
        name: re.compile(rb"%s\s*\((?![^,()]*,%s)" % (name, _LITERAL))
        for name in (b"spec_from_file_location", b"SourceFileLoader", b"load_source")
    },
    **{name: re.compile(rb"%s\s*\(" % name) for name in (b"iter_modules", b"walk_packages", b"entry_points")},
    b"exec": re.compile(rb"exec(?<![\w.]exec)\s*\("),
}


def scan(data: bytes) -> Scan:
    data = _normalise(data)
    strings = [*_quoted(data), *_MODULE_OPTION.findall(data), *_scripts(data)]
    strings += _handed_words(data)
    if b"pytest_plugins" in data:
        strings += _WORD_STRING.findall(b"\n".join(_PLUGINS.findall(data)))
    computed = any(name in data and pattern.search(data) for name, pattern in _COMPUTED.items())
    for name, pattern in _LOADERS.items():
        for use in pattern.finditer(data) if name in data else ():
            if use[1]:
                strings.append(use[1])
                computed = computed or (name == b"__import__" and use[0].endswith(b","))
            elif name != b"importorskip" and not _is_mere_mention(data, use):
                computed = True
    imports = [unicodedata.normalize("NFKC", name) for name in _texts(_imports(data))]
    return Scan(tuple(imports), _texts(strings), computed)


def _normalise(data: bytes) -> bytes:
    with suppress(Unreadable, LookupError, UnicodeError):  # the reader reports it, if the file matters
        if (encoding := encoding_of(data)) != "utf-8":
            data = data.decode(encoding, "replace").encode(errors="replace")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\\" in data:
        data = data.replace(b"\\\n", b"\r")
    return data.replace(b"\f", b" ")


def _texts(found: list[bytes]) -> tuple[str, ...]:
    return tuple([each.decode(errors="replace") for each in dict.fromkeys(found)])


def _line_before(data: bytes, offset: int) -> bytes:
    limit = offset - _REACH if offset > _REACH else 0
    return data[data.rfind(b"\n", limit, offset) + 1 or limit : offset]


def _imports(data: bytes) -> list[bytes]:
    found: list[bytes] = []
    for match in _IMPORT.finditer(data):
        before = _line_before(data, match.start())
        source = _FROM.search(before) if before else None
        if source:
            module = b"".join(source[1].split())
            prefix = module if module.endswith(b".") else module + b"."
            found += (module, *[prefix + name for name in _names(match)])
        if (not source or b"#" in before) and before.rstrip(b" \t")[-1:] in b";:\r":
            found += _names(match)
    return found


def _names(match: re.Match[bytes]) -> list[bytes]:
    clause = match[2] if match[1] is None else _COMMENT.sub(b"", match[1])
    if b"." in clause:
        clause = _SPACED_DOT.sub(b".", clause)
    return [words[0] for item in clause.split(b",") if (words := item.split())]


def _handed_words(data: bytes) -> Iterator[bytes]:
    for found in _HANDED_WORD.finditer(data):
        before = data[max(found.start() - _LONGEST_CALLEE, 0) : found.start()].decode("latin-1")
        if MAY_LOAD.search(before) and MAY_LOAD.search(_NO_NAME.split(before)[-1]):
            yield found[1]


def _is_mere_mention(data: bytes, use: re.Match[bytes]) -> bool:
    """A loader's name in a string, a comment or an import that keeps its name. Any other use may be an alias."""
    before, after = _line_before(data, use.start()), data[use.end() : use.end() + 20]
    if after.lstrip().startswith((b"(", b"as ")):
        return False
    return after.startswith((b'"', b"'", b"`")) or before.lstrip().startswith((b"#", b"from "))


def _quoted(data: bytes) -> Iterator[bytes]:
    for pattern in _QUOTED:
        for literal, end in dict.fromkeys(pattern.findall(data)):
            if end in (b"{", b"%s"):
                literal = literal.rpartition(b":" if b":" in literal else b".")[0]
            if _MODULE_STRING.fullmatch(name := literal.rstrip(b".")):
                yield name


def _scripts(data: bytes) -> Iterator[bytes]:
    for match in _SCRIPT_END.finditer(data):
        before = _line_before(data, match.start())
        stem = _PATH.match(before[::-1])
        if stem and _COMMAND_HINT.search(before) and not before.lstrip().startswith(b"#"):
            yield stem[0][::-1].replace(b"\\\\", b"/").replace(b"\\", b"/") + b".py"
