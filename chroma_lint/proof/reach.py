"""The may-reach graph: which targets a definition may get to, judged by the names that it mentions.

Targets are bits: the landmarks, then one for each site. Each is tracked twice. A definition *holds* a target if it
mentions anything that does, and a class holds what any of its methods does; that errs far towards reaching. It *runs*
a target only through functions, constructors, and methods that it names, which is what decides whether merely loading
a file matters.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition
from chroma_lint.proof import hints
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.outlines import Outline, is_barrel, is_main_block, load_name
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

GUARD, STUB, FLAG_WRITE, DESTRUCTION = 1, 2, 4, 8
"""Landmarks: places other than sites that a run has to visit."""
LANDMARKS = GUARD | STUB | FLAG_WRITE | DESTRUCTION
SITES = ~LANDMARKS

_FEW_NAMES = 30
_ON_LOAD, _AS_MAIN, _ANY_NAME = "%load", "%main", "%any"
_ALIAS = re.compile(r"(?<![\w$])([\w$]+)(?=(?:\s+as\s|\s*:)\s*([\w$]+))")


class _File:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.bits = [0] * len(outline.definitions)
        self.names: dict[str, int] = {}
        """What each name of its own reaches. A method is `.name`."""
        self.registered: dict[str, int] = {}
        self.total = 0
        self.members: dict[int, frozenset[str]] = {}
        """By definition: the members of its own object that it names."""
        self.aliases: dict[int, dict[str, list[str]]] = {}
        """By definition: the other names that an import gives to each."""


class ReachGraph:
    def __init__(
        self,
        codebase: Codebase,
        loads: LoadGraph,
        sites: Sequence[Site],
        landmarks: Iterable[tuple[Place, int]],
        is_test_code: Callable[[str], bool] = lambda path: True,
    ) -> None:
        self._is_test_code = is_test_code
        self.codebase = codebase
        self.loads = loads
        self.site_bits = {site.place: (LANDMARKS + 1) << index for index, site in enumerate(sites)}
        self._references = sum(self.site_bits[site.place] for site in sites if not site.is_call)
        self._width = LANDMARKS.bit_length() + len(sites)
        self._held = (1 << self._width) - 1
        self._files: dict[str, _File] = {}
        self._exported: dict[str, dict[str, int]] = {}
        self._by_name: dict[str, int] = {}
        self._through_methods: dict[tuple[str, int], int] = {}
        self._raised: deque[tuple[_File, int]] = deque()
        self._found: dict[str, int] = {}
        self._altering: dict[tuple[str, int], bool] = {}
        self._forwarders: dict[str, bool] = {}
        self._news: dict[str, dict[str, int]] = {}
        for place, bit in (*self.site_bits.items(), *landmarks):
            if place.path in loads:
                self._seed(place, (bit & self._held) * (1 + (1 << self._width)))
        self._settle()

    def learn(self, path: str, variable: str, targets: int) -> None:
        """Takes in that a run has found targets behind a global."""
        file = self._file(path)
        if targets & ~file.names.get(variable, 0):
            self._name(file, variable, targets | targets << self._width)
            self._settle()
            self._through_methods.clear()

    def variables_of(self, path: str) -> frozenset[str]:
        return self._file(path).outline.variables

    def _settle(self) -> None:
        while self._raised or self._news:
            while self._raised:
                self._spread(*self._raised.popleft())
            if self._news:
                path = next(iter(self._news))
                self._tell_loaders(path, self._news.pop(path))

    def at(self, path: str, line: int = 0) -> int:
        """What the definition around a line holds; for line 0, the whole file."""
        file = self._files.get(path)
        if file is None:
            return 0
        index = file.outline.around(line) if line else None
        return (file.total if index is None else file.bits[index]) & self._held

    def within(self, paths: Iterable[str]) -> int:
        """What any of the files holds."""
        return reduce(or_, (self.at(path, 0) for path in paths), 0)

    def runs(self, path: str, line: int) -> int:
        """What calling the definition around a line may run, through the functions and methods that it names."""
        file = self._files.get(path)
        index = file.outline.around(line) if file else None
        return 0 if file is None else (file.total if index is None else file.bits[index]) >> self._width

    def on_load(self, path: str) -> int:
        """What merely loading the file may reach."""
        return self._exported.get(path, {}).get(_ON_LOAD, 0) & self._held

    def distance(self, path: str) -> int:
        """Grows with the length of the way from a file to its nearest site."""
        return self._found.get(path, len(self._found))

    def through_methods(self, path: str, line: int) -> int:
        if (path, line) not in self._through_methods:
            targets = 0
            for name in self._mentions(path, line):
                targets |= self._by_name.get(f".{name}", 0)
            self._through_methods[path, line] = targets >> self._width
        return self._through_methods[path, line]

    def alters_process(self, path: str, line: int) -> bool:
        if (path, line) not in self._altering:
            is_suspect = not hints.MAY_ALTER.isdisjoint(self._mentions(path, line))
            self._altering[path, line] = is_suspect and bool(hints.ALTERS.search(self.codebase.text_around(path, line)))
        return self._altering[path, line]

    def named(self, name: str) -> int:
        bits = self._by_name.get(name, 0) | self._by_name.get(f".{name}", 0)
        return (bits | bits >> self._width) & self._held

    def definitions(self, path: str) -> list[tuple[Definition, int]]:
        """Each definition of a file that reaches a target, with those targets."""
        file = self._files.get(path)
        pairs = zip(file.outline.definitions, file.bits, strict=True) if file else ()
        return [(definition, bits & self._held) for definition, bits in pairs if bits & self._held]

    def _mentions(self, path: str, line: int) -> frozenset[str]:
        outline = self._file(path).outline
        index = outline.around(line)
        return frozenset() if index is None else outline.definitions[index].mentions

    def _file(self, path: str) -> _File:
        if path not in self._files:
            unit = self.codebase.unit(path)
            self._files[path] = _File(Outline(path, unit.outline if unit else ()))
        return self._files[path]

    def _seed(self, place: Place, bits: int) -> None:
        file = self._file(place.path)
        index = file.outline.around(place.line)
        if index is not None:
            self._raise(file, index, bits)
            first = file.outline.definitions[index].first_line
            above = self.codebase.text_around(place.path, place.line).split("\n")[: place.line - first + 1]
            if any(line.partition("#")[0].rstrip().endswith((":", "{")) for line in above[:-1]):
                return
        # A default value or a decorator's argument runs when the file is loaded.
        file.total |= bits
        if index is None or file.outline.definitions[index].kind in ("function", "method"):
            self._export(place.path, _ON_LOAD, bits)

    def _raise(self, file: _File, index: int, bits: int) -> None:
        if bits & ~file.bits[index]:
            file.bits[index] |= bits
            file.total |= bits
            if bits & self._held & SITES:
                self._found.setdefault(file.outline.path, len(self._found))
            self._raised.append((file, index))

    def _spread(self, file: _File, index: int) -> None:
        """Passes a definition's bits on to the names that it gives them to."""
        definition, bits, path = file.outline.definitions[index], file.bits[index], file.outline.path
        held, runs = bits & self._held, bits >> self._width
        if is_main_block(definition):
            self._export(path, _AS_MAIN, held | held << self._width)
            return
        if "__all__" in definition.defines:
            return
        own, *others = definition.defines or ("",)
        if definition.kind == "method":
            is_implicit = own.startswith("__") or not hints.CONSTRUCTS.isdisjoint(definition.mentions)
            self._name(file, f".{own}", bits)
            self._name(file, definition.owner or "", bits if is_implicit else held)
        elif definition.kind in ("function", "class"):
            self._name(file, definition.owner or own, bits)
            if "receiver" in others:
                # From then on, Django may call it whenever a signal is sent.
                self._export(path, _ON_LOAD, bits)
        else:
            others = (
                [] if definition.owner else [name for name in definition.defines if name not in hints.INERT_RECEIVERS]
            )
            self._name(file, definition.owner or "", bits)
            runs &= ~self._references if definition.owner else -1
            if runs and hints.CALL.search(self.codebase.text_around(path, definition.first_line)):
                self._export(path, _ON_LOAD, runs | runs << self._width)
        for name in others:
            is_bound_here = definition.kind in ("statement", "import") and name not in file.outline.imported
            if name in file.outline.variables or is_bound_here:
                self._name(file, name, bits if is_bound_here or definition.kind == "function" else held)
            if held & ~file.registered.get(name, 0):
                file.registered[name] = file.registered.get(name, 0) | held
                self._register(file, name, bits if definition.kind != "class" else held)

    def _register(self, file: _File, name: str, held: int) -> None:
        """`register(x)` and `@registry.add` store into the file that defines that name, for its readers to call."""
        path, spelt = file.outline.path, name.encode()
        imports = (file.outline.definitions[index] for index in file.outline.mentioning(name))
        words = frozenset().union(
            *(each.mentions for each in imports if each.kind == "import" and name in each.defines)
        )
        homes = [other for other in self.loads.loaded_by(path) if words and load_name(other) in words]
        for home in (file, *(self._file(other) for other in homes if spelt in self.codebase.content(other))):
            outline = home.outline
            if home is not file and name in outline.variables:
                self._name(home, name, held)
            for each in (outline.definitions[index] for index in outline.mentioning(name)):
                if each.kind == "function" and each.defines[0] == name:
                    # A decorator may have made an object of it, such as a group of commands.
                    made = {name} if len(each.defines) > 1 or "group" in each.mentions else set()
                    for variable in sorted(made | (each.mentions & outline.variables)):
                        self._name(home, variable, held)
                elif each.kind == "class" and each.defines[0] == name and "register" in outline.words:
                    self._name(home, name, held)

    def _name(self, file: _File, name: str, bits: int) -> None:
        if not name or name in hints.INERT_RECEIVERS or not bits & ~file.names.get(name, 0):
            return
        bits = file.names[name] = file.names.get(name, 0) | bits
        self._by_name[name] = self._by_name.get(name, 0) | bits
        for index in file.outline.mentioning(name.lstrip(".")):
            definition = file.outline.definitions[index]
            if name[0] == ".":
                self._raise(file, index, self._through_method(file, index, name[1:], bits))
            elif (
                definition.kind != "import"
                and bits & ~file.bits[index]
                and not self._only_defines(file, definition, name)
            ):
                self._raise(file, index, bits)
        for index in file.outline.computing:
            definition = file.outline.definitions[index]
            if not hints.READS_GLOBALS.isdisjoint(definition.mentions) or (name[0] == "." and definition.owner):
                self._raise(file, index, bits & self._held & SITES)
        self._export(file.outline.path, name, bits)

    def _through_method(self, file: _File, index: int, name: str, bits: int) -> int:
        """A method of its own object counts in full. One of another object may be run, but isn't held."""
        news, owner = bits & ~file.bits[index], file.outline.definitions[index].owner
        if news and owner:
            if index not in file.members:
                file.members[index] = _own_members(self._text(file, index), owner)
            if name in file.members[index]:
                return bits if f".{name}" in file.names or owner in file.names else 0
        is_telling = news & ~self._held and name not in hints.COMMON_METHODS and not name.startswith("__")
        return bits & ~self._held if is_telling and f".{name}" in self._text(file, index) else 0

    def _text(self, file: _File, index: int) -> str:
        return self.codebase.text_around(file.outline.path, file.outline.definitions[index].first_line)

    def _only_defines(self, file: _File, definition: Definition, name: str) -> bool:
        """A definition doesn't use its own name by having it, nor a registry by being decorated with it."""
        if name == definition.owner:
            text = self.codebase.text_around(file.outline.path, definition.first_line)
            return not re.search(rf"\b{re.escape(name)}\b(?![.\"':])", text)
        if name not in definition.defines or definition.kind not in ("function", "method", "class"):
            return False
        text = self.codebase.text_around(file.outline.path, definition.first_line)
        is_decorator = f"@{name}." in text
        return (is_decorator or name == definition.defines[0]) and len(re.findall(rf"\b{re.escape(name)}\b", text)) == 1

    def _export(self, path: str, name: str, bits: int) -> None:
        exported = self._exported.setdefault(path, {})
        if bits & ~exported.get(name, 0):
            exported[name] = self._news.setdefault(path, {})[name] = exported.get(name, 0) | bits

    def _tell_loaders(self, path: str, news: dict[str, int]) -> None:
        module, everything = load_name(path), 0
        for name, bits in news.items():
            everything |= bits & self._held & SITES if name != _AS_MAIN else 0
        general = {name: bits for name, bits in news.items() if name[0] == "%" or name in hints.DEFAULTS}
        spelt = [(name.lstrip("."), name) for name in news]
        for loader in self.loads.loaders_of(path):
            if self._forwards(loader):
                for name, bits in news.items():
                    if name[0] not in "%.":
                        self._export(loader, name, bits)
            if loader in self._files or general or self._may_hear(loader, news):
                file = self._file(loader)
                if path.endswith("/__init__.py") and loader.startswith(path.removesuffix("__init__.py")):
                    file.total |= news.get(_ON_LOAD, 0)
                words = file.outline.words
                heard = {name: news[name] for word, name in spelt if word in words} if words else news
                self._hear(file, module, {**heard, **general, **({_ANY_NAME: everything} if everything else {})})

    def _forwards(self, path: str) -> bool:
        if path not in self._forwarders:
            content = self.codebase.content(path)
            is_lazy = b"def __getattr__" in content or (is_barrel(path) and not path.endswith(".py"))
            self._forwarders[path] = is_lazy or b"import *" in content or b"export *" in content
        return self._forwarders[path]

    def _may_hear(self, path: str, news: dict[str, int]) -> bool:
        """Saves reading a file that spells none of the names."""
        content = self.codebase.content(path)
        if (
            len(news) > _FEW_NAMES
            or any(word in content for word in hints.SEARCHES)
            or self.codebase.scan(path).loads_by_computed_name
        ):
            return True
        return any(name.lstrip(".").encode(errors="replace") in content for name in news)

    def _hear(self, file: _File, module: str, news: dict[str, int]) -> None:
        outline = file.outline
        if not self._is_test_code(outline.path):
            # Stubs and guards are the tests' own business, even where the application loads a helper of theirs.
            of_tests = (GUARD | STUB | FLAG_WRITE) * (1 + (1 << self._width))
            news = {name: bits & ~of_tests for name, bits in news.items() if bits & ~of_tests}
        if not outline.definitions:
            for name, bits in news.items():
                file.total |= bits
                self._export(outline.path, _ON_LOAD, bits if name != _AS_MAIN else 0)
            return
        is_spelt = not self._is_nameless(outline, module)
        qualifiers = outline.qualifiers(module)
        for name, bits in news.items():
            if name[0] == "%":
                self._hear_of_module(file, module, name, bits)
                continue
            if name[0] == ".":
                for index in outline.mentioning(name[1:]):
                    self._raise(file, index, self._through_method(file, index, name[1:], bits))
                continue
            if name in hints.DEFAULTS:
                for alias in sorted(qualifiers - {module} or (qualifiers if is_spelt else outline.imported)):
                    self._name(file, alias, bits)
            for index in outline.mentioning(name):
                definition = outline.definitions[index]
                if is_spelt and not outline.has_star and qualifiers.isdisjoint(definition.mentions):
                    continue
                if definition.kind == "import" or (definition.kind == "statement" and "import" in definition.mentions):
                    for bound in self._bound_to(file, index, name):
                        self._name(file, bound, bits)
                elif bits & ~file.bits[index] and not self._only_defines(file, definition, name):
                    self._raise(file, index, bits)

    def _bound_to(self, file: _File, index: int, name: str) -> Iterable[str]:
        """The names that an import gives to one that it mentions."""
        definition = file.outline.definitions[index]
        if index not in file.aliases:
            file.aliases[index] = _aliases(self._text(file, index))
        is_plain_import = definition.kind == "import" and file.outline.path.endswith(".py")
        bound = [each for each in (name, *file.aliases[index].get(name, ())) if each in definition.defines]
        return bound or (() if is_plain_import else definition.defines)

    def _is_nameless(self, outline: Outline, module: str) -> bool:
        """Whether the file imports the module without spelling its name: by an alias, a link or a lone dot."""
        if module in outline.words:
            return False
        scan = self.codebase.scan(outline.path)
        return not scan.loads_by_computed_name or any(not name.strip("./") for name in scan.imports)

    def _hear_of_module(self, file: _File, module: str, kind: str, bits: int) -> None:
        outline = file.outline
        qualifiers = outline.qualifiers(module)
        is_nameless = self._is_nameless(outline, module)
        for index in range(len(outline.definitions)) if is_nameless else outline.may_use(module):
            definition = outline.definitions[index]
            mentions = definition.mentions
            is_named = not qualifiers.isdisjoint(mentions)
            loads_by_name = definition.computes_names and not hints.LOADS_BY_NAME.isdisjoint(mentions)
            if kind == _ANY_NAME and definition.computes_names and not hints.READS_GLOBALS.isdisjoint(mentions):
                applies = True
            elif kind == _ANY_NAME:
                applies = loads_by_name or (
                    definition.computes_names and is_named and not outline.imported.isdisjoint(qualifiers)
                )
            elif kind == _AS_MAIN:
                starts = not hints.STARTS.isdisjoint(mentions) and definition.kind != "import"
                is_spelt = is_named or module in self.codebase.text_around(outline.path, definition.first_line)
                applies = starts and (is_spelt or (is_nameless and "test" in outline.path))
            else:
                applies = (
                    (module in mentions and not hints.LOADS.isdisjoint(mentions))
                    or loads_by_name
                    or (definition.kind == "import" and is_nameless)
                )
            if applies and definition.kind == "import":
                file.total |= bits
                self._export(outline.path, _ON_LOAD, bits)
            elif applies:
                self._raise(file, index, bits)


def _aliases(text: str) -> dict[str, list[str]]:
    aliases: dict[str, list[str]] = {}
    for name, alias in _ALIAS.findall(text):
        aliases.setdefault(name, []).append(alias)
    return aliases


def _own_members(text: str, owner: str) -> frozenset[str]:
    """The members of its own object or class that a method names, also to `getattr`."""
    selves = ("self", "cls", "this", "super", owner)
    return frozenset(member for holder, member in hints.MEMBER.findall(text) if holder in selves)
