"""Finds what a Python file may load, without parsing it. It may say too much, never too little."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from chroma_lint.languages.python.syntax.text import encoding_of
from chroma_lint.source import Scan

# Every pattern that searches a whole file starts with a literal, which is many times faster than a class or `\b`.
_NAME = rb"[\w\x80-\xff]"
_DOTTED = rb"[\w\x80-\xff.]"
_IMPORT = re.compile(rb"import(?!%s)[ \t]*(\((?:[^#()]|#[^\n]*\n)*\)|[\w\x80-\xff., \t]*)" % _NAME)
_FROM = re.compile(rb"[ \t]*from(?!%s)([\w\x80-\xff. \t]+)" % _NAME)
_COMMENT = re.compile(rb"#[^\n]*")
_SPACED_DOT = re.compile(rb"\s*\.\s*")
_MODULE = re.compile(rb"%s+" % _DOTTED)

_QUOTED = tuple(
    re.compile(rb"%s([\w\x80-\xff/\\-]*[.:][\w\x80-\xff./\\:-]*)(?=(%s|\{|%%s))" % (quote, quote))
    for quote in (b'"', b"'")
)
_MODULE_STRING = re.compile(r"\.*[^\W\d]\w*(?:\.\w+)*(?::[^\W\d][\w.]*)?")
_MODULE_OPTION = re.compile(rb"""-m(?:["']\s*,\s*["']|[ \t]+)(%s+)""" % _DOTTED)
_SCRIPT_END = re.compile(rb"\.py(?!%s)" % _NAME)
_SCRIPT_START = re.compile(rb"[\w\x80-\xff./\\-]*")

_LOADERS = (b"import_module", b"__import__", b"importorskip", b"run_module")
_FILE_LOADERS = (b"spec_from_file_location", b"SourceFileLoader", b"load_source")
_WALKS = (b"iter_modules", b"walk_packages")
_LITERAL = rb"""\s*(?:\w+\s*=\s*)?[rRuU]?["']([^"'\n]*)["']\s*[,)]"""
_LOADER_CALLS = tuple(
    re.compile(rb"%s(?:\s*\((?:%s|())|\s+as\s())" % (name, _LITERAL)) for name in (*_LOADERS, b"run_path")
)
_COMPUTED = (
    *(re.compile(rb"%s\s*\((?![^,()]*,%s)" % (name, _LITERAL)) for name in _FILE_LOADERS),
    *(re.compile(rb"%s\s*\(" % name) for name in (*_WALKS, b"entry_points")),
    re.compile(rb"exec(?<![\w.]exec)\s*\("),
)


def scan(data: bytes) -> Scan:
    data = _normalise(data)
    strings = [*_quoted(data), *_MODULE_OPTION.findall(data), *_scripts(data)]
    computed = any(pattern.search(data) for pattern in _COMPUTED)
    for pattern in _LOADER_CALLS:
        for call in pattern.finditer(data):
            if call[1]:
                strings.append(call[1])
            elif not call[0].startswith(b"importorskip"):
                computed = True
    imports = [unicodedata.normalize("NFKC", name) for name in _texts(list(_imports(data)))]
    return Scan(tuple(imports), _texts(strings), computed)


def _normalise(data: bytes) -> bytes:
    """UTF-8 with line feeds and without form feeds."""
    encoding = encoding_of(data)
    if encoding != "utf-8":
        with suppress(LookupError, UnicodeError):  # the reader reports it, if the file matters
            data = data.decode(encoding, "replace").encode(errors="replace")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\f", b" ")


def _texts(found: list[bytes]) -> tuple[str, ...]:
    return tuple(each.decode(errors="replace") for each in dict.fromkeys(found))


def _imports(data: bytes) -> Iterator[bytes]:
    yield from _imports_by_line(data)
    if b"\\\n" in data:
        # A backslash that ends a comment continues nothing, so the file is read both ways.
        yield from _imports_by_line(data.replace(b"\\\n", b" "))


def _imports_by_line(data: bytes) -> Iterator[bytes]:
    for match in _IMPORT.finditer(data):
        start = match.start()
        before = data[data.rfind(b"\n", 0, start) + 1 : start]
        before = before[max(before.rfind(b";"), before.rfind(b":")) + 1 :]
        if not before.strip():
            yield from _names(match[1])
        elif source := _FROM.fullmatch(before):
            module = b"".join(source[1].split())
            yield module
            prefix = module if module.endswith(b".") else module + b"."
            yield from (prefix + name for name in _names(match[1]))


def _names(clause: bytes) -> Iterator[bytes]:
    if clause.startswith(b"("):
        clause = _COMMENT.sub(b"", clause[1:-1])
    for item in clause.split(b","):
        parts = item.split()
        if len(parts) > 1:
            parts = _SPACED_DOT.sub(b".", item).split()
        if parts and _MODULE.fullmatch(parts[0]):
            yield parts[0]


def _quoted(data: bytes) -> Iterator[bytes]:
    for pattern in _QUOTED:
        for literal, end in dict.fromkeys(pattern.findall(data)):
            if end in (b"{", b"%s"):
                literal = literal.rpartition(b":" if b":" in literal else b".")[0]
            if _MODULE_STRING.fullmatch(name := literal.rstrip(b".").decode(errors="replace")):
                yield name.encode()


def _scripts(data: bytes) -> Iterator[bytes]:
    for match in _SCRIPT_END.finditer(data):
        end = match.start()
        before = data[max(end - 300, 0) : end].rpartition(b"\n")[2]
        stem = _SCRIPT_START.match(before[::-1])
        if stem and stem[0]:
            yield stem[0][::-1].replace(b"\\\\", b"/").replace(b"\\", b"/") + b".py"
