"""Finds what a file may load, without parsing it. It may say too much, never too little."""

from __future__ import annotations

import re

from chroma_lint.engine.source import Scan
from chroma_lint.javascript.syntax.literals import unescape

# Every pattern that searches a whole file starts with a literal, which is many times faster than a class or `\b`.
_GAP = rb"(?:\s|/\*(?:[^*]|\*(?!/)){0,500}\*/|//[^\n]{0,500}\n){0,200}"
_STRING = rb"""(?:'([^'\n]{1,500})'|"([^"\n]{1,500})"|`([^`$\n]{1,500})`)"""
_FROM = re.compile(rb"from" + _GAP + _STRING)
_BARE = re.compile(rb"import" + _GAP + _STRING)
_TYPE_ONLY = re.compile(rb"(?:^|[\n;])[ \t]*(?:import|export)\s+type\s*(?:\{[^{}'\"]*\}|\*[\w\s]*|\s[\w$]+\s)\s*\Z")
_CALLS = tuple(
    re.compile(
        rb"%s(?<![\w$]%s)%s(?:<[^\n]{0,200}?>)?%s\(%s(?:%s%s(?=[,)]))?" % (word, word, tail, _GAP, _GAP, _STRING, _GAP)
    )
    for word, tail in ((b"import", b"(?:Actual|Mock)?"), (b"require", b"(?:Actual|Mock)?"))
)
_OWN_REQUIRE = re.compile(rb"([\w$]{1,80})\s*=\s*(?:\w+\.)?createRequire\b")
_GLOB = re.compile(rb"import\.meta\.glob|require\.context")
_PATH = re.compile(rb"""["'`]([\w@~#./-]{1,300})(?=["'`])""")
_SCRIPT_END = re.compile(rb"\.[cm]?[jt]sx?(?![\w$])")
_SCRIPT_STEM = re.compile(rb"[\w\x80-\xff@./\\-]+")
_QUOTE = re.compile(rb"""["'`]""")
# How far back the text is searched, so that one enormous line costs linear time.
_REACH = 1000


def scan(data: bytes) -> Scan:
    imports = [_text(match) for match in _BARE.finditer(data)]
    imports += [_text(match) for match in _FROM.finditer(data) if not _is_type_only(data, match.start())]
    computed = _GLOB.search(data) is not None
    for pattern in _CALLS:
        for match in pattern.finditer(data):
            if match.lastindex is None:
                computed = True
            elif not data.endswith(b"typeof ", 0, match.start()):
                imports.append(_text(match))
    if b"createRequire" in data:
        names = set(_OWN_REQUIRE.findall(data))
        if names != {b"require"}:  # it may go by any name
            imports += map(_decode, _PATH.findall(data))
    strings = _scripts(data)
    if computed:
        strings += [path for path in map(_decode, _PATH.findall(data)) if path.startswith(("./", "../"))]
    known = set(imports)
    return Scan(tuple(dict.fromkeys(imports)), tuple(dict.fromkeys(s for s in strings if s not in known)), computed)


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")


def _text(match: re.Match[bytes]) -> str:
    return unescape(_decode(match[match.lastindex or 0]))


def _is_type_only(data: bytes, offset: int) -> bool:
    before = data[max(offset - _REACH, 0) : offset]
    return b"type" in before and _TYPE_ONLY.search(before) is not None


def _scripts(data: bytes) -> list[str]:
    found = []
    for match in _SCRIPT_END.finditer(data):
        before = data[max(match.start() - _REACH, 0) : match.start()].rpartition(b"\n")[2]
        stem = _SCRIPT_STEM.match(before[::-1])
        if stem and _QUOTE.search(before) and not before.lstrip().startswith((b"//", b"* ")):
            found.append(_decode(stem[0][::-1].replace(b"\\\\", b"/") + match[0]))
    return found
