"""The scan of a Python file."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from chroma_lint.engine.scan import HOLE, Scan, Vocabulary, handed
from chroma_lint.python.syntax import loose_code
from chroma_lint.python.syntax.inventory import Inventory, text_of
from chroma_lint.python.syntax.shapes import dotted, last_name
from chroma_lint.python.syntax.tree import tree_of

MAY_LOAD = re.compile(r"module|plugin|import|load|run|start|launch|locate|find_spec|get_data|files$")
"""Part of a function's name. Handed to such a function, even a lone word may be the name of a module."""
_LOAD_THE_FIRST = frozenset({"import_module", "__import__", "run_module", "run_path"})
_LOAD_THE_SECOND = frozenset({"spec_from_file_location", "SourceFileLoader", "load_source"})
_LOAD_ANY = frozenset({"iter_modules", "walk_packages", "entry_points"})
_LOADERS = _LOAD_THE_FIRST | _LOAD_THE_SECOND | _LOAD_ANY
_RUN_TEXT = ("exec", "eval")

_START_OF_A_NAME = re.compile(r"(\w*[.:][\w.:]*)(\Z|\{|%s)")
_MODULE_NAME = re.compile(r"\.*(?!\d)\w+(?:\.\w+)*(?::(?!\d)[\w.]+)?")
_MODULE_OPTION = re.compile(r"-m[ \t]+([\w.]+)")
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]+\.py\b")


def scan(data: bytes, path: str = "") -> Scan:
    if (tree := tree_of(data)) is None:
        return _of_broken_file(data.decode("utf-8-sig", errors="ignore").replace("\0", "").replace("\r", "\n"))
    found = Inventory([tree])
    texts = dict.fromkeys(each.text for each in found.literals)
    code = [text for text in texts if "import" in text]
    in_texts = [name for text in code for name in loose_code.imports_in(text)]
    inner_strings = (each for text in code for each in loose_code.strings_in(text))
    firsts = [(call, text) for call in found.calls if (text := text_of(_argument(call, 0))) is not None]
    strings = [*_named_in([*texts, *inner_strings]), *_lone_names(found, firsts)]
    meanings, members = _resolved(found)
    called = {last_name(call) for call in found.calls}
    return Scan(
        tuple(dict.fromkeys(found.imports)),
        tuple(dict.fromkeys(in_texts)),
        tuple(dict.fromkeys(strings)),
        _loads_by_computed_name(found, meanings) or (bool(in_texts) and any(map(_names_a_loader, code))),
        Vocabulary.of(found.names),
        Vocabulary.of(members),
        Vocabulary.of({*found.imports, *meanings}),
        Vocabulary.of(called.union(each.rpartition(".")[2] for name in called for each in found.bound.get(name, ()))),
        Vocabulary.of(found.stores),
        Vocabulary.of({handed(dotted(call.func), text) for call, text in firsts}),
        Vocabulary.of(texts),
        Vocabulary.of(_names_in(found.bases)),
        Vocabulary.of(
            {each.partition(".")[0] for name in _names_in(found.decorators) for each in found.bound.get(name, ())}
        ),
    )


def _of_broken_file(text: str) -> Scan:
    """Any word may have any role."""
    imports, texts = tuple(dict.fromkeys(loose_code.imports_in(text))), loose_code.strings_in(text)
    words = Vocabulary.of(set(loose_code.words_in(text)))
    chains = {*imports, *re.findall(r"[\w.]+", text), *(f"builtins.{name}" for name in _RUN_TEXT if name in words)}
    strings = tuple(dict.fromkeys(_named_in(texts)))
    return Scan(
        *(imports, (), strings, _names_a_loader(text), words, words, Vocabulary.of(chains), words),
        *(Vocabulary.of(chains), Vocabulary(), Vocabulary.of({*texts, text})),
    )


def _names_in(nodes: Iterable[ast.expr]) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {last_name(part) for part in parts if isinstance(part, (ast.Name, ast.Attribute))}


def _names_a_loader(code: str) -> bool:
    return not _LOADERS.isdisjoint(loose_code.words_in(code))


def _resolved(found: Inventory) -> tuple[set[str], set[str]]:
    """The chains that start at an import, by the modules' own names, and the members of all others."""
    meanings, members = set[str](), set[str]()
    for chain in set(found.chains):
        root, dot, rest = chain.partition(".")
        if root in found.bound:
            meanings.update(f"{each}.{rest or '*'}" for each in found.bound[root])
        elif dot:
            members.update(rest.split("."))
        elif root in _RUN_TEXT:
            meanings.add(f"builtins.{root}")
    return meanings, members


def _loads_by_computed_name(found: Inventory, meanings: Collection[str]) -> bool:
    if "builtins.exec" in meanings or "builtins.exec" in found.imports:
        return True
    if _LOADERS.isdisjoint(found.names):
        return False
    calls = [call for call in found.calls if last_name(call) in _LOADERS]
    renamed = (each for name, bound in found.bound.items() for each in bound if not each.endswith(f".{name}"))
    uses = sum(chain.rpartition(".")[2] in _LOAD_THE_FIRST for chain in found.chains)
    return (
        any(map(_computes_name, calls))
        or any(each.rpartition(".")[2] in _LOADERS for each in renamed)
        # One that is handed on may be called with any name.
        or uses > sum(last_name(each) in _LOAD_THE_FIRST for each in calls)
    )


def _computes_name(call: ast.Call) -> bool:
    name = last_name(call)
    if name in _LOAD_ANY or (name == "__import__" and len(call.args) + len(call.keywords) > 1):
        return True
    return not isinstance(_argument(call, int(name in _LOAD_THE_SECOND)), ast.Constant)


def _argument(call: ast.Call, position: int) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((each.value for each in call.keywords[position - len(call.args) :]), None)


def _lone_names(found: Inventory, firsts: Iterable[tuple[ast.Call, str]]) -> Iterator[str]:
    """The strings that name a module only because of where they stand."""
    for call, text in firsts:
        if HOLE not in text and (last_name(call) in _LOAD_THE_FIRST or (text.isidentifier() and _may_load(call))):
            yield text
    yield from filter(
        None, (text_of(node) for value in found.plugins for node in ast.walk(value) if type(node) is ast.Constant)
    )


def _may_load(call: ast.Call) -> bool:
    return MAY_LOAD.search(last_name(call)) is not None


def _named_in(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        if start := _START_OF_A_NAME.match(text):
            # What follows a package's name may be filled in.
            name = start[1].rpartition(":" if ":" in start[1] else ".")[0] if start[2] else start[1]
            yield from [name.rstrip(".")] if _MODULE_NAME.fullmatch(name.rstrip(".")) else []
        if "-m" in text:
            yield from _MODULE_OPTION.findall(text)
        if ".py" in text:
            yield from _SCRIPT.findall(text.replace("\\", "/"))
