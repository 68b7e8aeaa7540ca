"""The scan of a JavaScript or TypeScript file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from chroma_lint.engine.scan import HOLE, Scan, Vocabulary, handed
from chroma_lint.javascript.syntax import components
from chroma_lint.javascript.syntax.inventory import Inventory
from chroma_lint.javascript.syntax.parsing import Source, errors, parse_leniently
from chroma_lint.javascript.syntax.patterns import NAMES
from chroma_lint.project.unreadable import Unreadable

_LOADERS = frozenset(f"{verb}{what}" for verb in ("import", "require") for what in ("", "Actual", "Mock"))
_LOAD_MANY = ("import.meta.glob", "require.context")
_PARTS_THAT_LOAD_NOTHING = ("main", "cache", "resolve", "extensions", "context")

_QUOTED = re.compile(r"""(["'`])(?=([^"'`\n]{1,500})\1)""")
_IMPORT_IN_TEXT = re.compile(r"""\b(?:from|import|require)\w*[\s(]{0,200}["'`]([^"'`\n]{1,500})["'`]""")
_COMPUTES_IN_TEXT = re.compile(r"""\b(?:import|require)\s*\(\s*[^\s"'`]""")
_PATH = re.compile(r"[\w@~#./-]{1,300}")
_SCRIPT = re.compile(r"(?<![\w@./-])[\w@./-]+\.[cm]?[jt]sx?(?![\w$])")


def scan(data: bytes, path: str = "") -> Scan:
    source, loose = _parsed(data, path)
    found = Inventory(source)
    clauses = list(found.clauses)
    firsts = [(callee, first and found.text_of(first)) for callee, first in found.calls]
    loads = [text for callee, text in firsts if callee.rpartition(".")[2] in _LOADERS]
    texts = list(dict.fromkeys([*found.texts, *_strings_in([loose]), *filter(None, [loose])]))
    code = [text for text in texts if "import" in text or "require" in text or "from" in text]
    imports = [*(specifier for specifier, _ in clauses), *(text for text in loads if text and HOLE not in text)]
    imports += _IMPORT_IN_TEXT.findall(loose)
    if _may_rename_require(source, found):
        imports += filter(_PATH.fullmatch, texts)
    computed = any(text is None or HOLE in text for text in loads) or any(map(_COMPUTES_IN_TEXT.search, code))
    computed = computed or any(callee.startswith(_LOAD_MANY) for callee, _ in firsts)
    strings = [script for text in texts if "s" in text for script in _SCRIPT.findall(text.replace("\\", "/"))]
    if computed:
        strings += (
            text for text in (*texts, *_strings_in(code)) if text.startswith(("./", "../")) and _PATH.fullmatch(text)
        )
    words, known = set(re.findall(r"[\w$]+", loose)), set(imports)
    return Scan(
        tuple(dict.fromkeys(imports)),
        tuple(dict.fromkeys(name for text in code for name in _IMPORT_IN_TEXT.findall(text))),
        tuple(dict.fromkeys(each for each in strings if each not in known)),
        computed,
        Vocabulary.of(found.names | words),
        Vocabulary.of(found.members | words),
        Vocabulary.of({f"{specifier}.{member}" for specifier, members in clauses for member in members}),
        Vocabulary.of(words.union(callee.rpartition(".")[2] for callee, _ in firsts)),
        Vocabulary.of(set(found.stores)),
        Vocabulary.of({handed(callee, text) for callee, text in firsts if text is not None}),
        Vocabulary.of(texts),
    )


def _parsed(data: bytes, path: str) -> tuple[Source, str]:
    """With the file's text if the tree may lack some of it. Any word of that may have any role."""
    text = data.decode(errors="replace").replace("\0", "")
    try:
        if path.endswith(components.SUFFIXES):
            return parse_leniently(components.script_of(data, path), components.name_of_script(data)), ""
        source = parse_leniently(data, path)
    except Unreadable:
        return parse_leniently(b"", path), text
    return source, text if any(errors(source.root)) else ""


def _strings_in(texts: Iterable[str]) -> Iterator[str]:
    """And what lies between two of them."""
    return (string for text in texts for _, string in _QUOTED.findall(text))


def _may_rename_require(source: Source, found: Inventory) -> bool:
    """Any call may then load a module."""
    uses = [each for each in source.nodes_spelling("require") if each.type in NAMES]
    made = sum(callee.rpartition(".")[2] == "createRequire" for callee, _ in found.calls)
    if "createRequire" in found.names and (not made or made > sum(map(_is_declared, uses))):
        return True
    return not all(_is_declared(use) or _is_used_in_place(use) for use in uses)


def _is_declared(name: Node) -> bool:
    return name.parent is not None and name in map(name.parent.child_by_field_name, ("name", "left", "pattern"))


def _is_used_in_place(name: Node) -> bool:
    user = name.parent
    member = user.child_by_field_name("property") if user else None
    if member is not None:
        return (member.text or b"").decode(errors="replace") in _PARTS_THAT_LOAD_NOTHING
    return user is not None and user.type in ("call_expression", "unary_expression")
