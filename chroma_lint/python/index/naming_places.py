"""Where code spells a path or a command line that leads to a site. No footprint shows that way."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import package_of
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.handed_files import READ_UNASKED, HandedFiles
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.syntax_trees import lines_with_live_strings, syntax_tree
from chroma_lint.python.syntax.scan import scan
from chroma_lint.results import Place

_PIECE = rb"""["'](?:[\w.{}-]*/)*[\w.-]+/?["']"""
_QUOTED_PATH = re.compile(rb"%s(?:\s*/\s*%s)*(?!\s*(?::|/\s*[\"']))" % (_PIECE, _PIECE))
"""With the pieces that `pathlib` joins to it."""
_SPEAKS_OF_A_PATH = re.compile(rb"(?:(?i:dir|folder|path|location|load|discover)\w*\W*|join\(.*,|/|[A-Z]\w*\()\s*$")
_QUOTED_IMPORT = re.compile(rb"""(?:["'][ \t]*|[=(]\s*\w?["']{3}\\?\s*)((?:import|from) [^"']*)""")
_LOOK_BACK = 80
_RUNS_MODULE = re.compile(rb"""-m["'],\s*["']([\w.]+)""")


class NamingPlaces:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._handed = codebase, codebase.shared(HandedFiles)
        self._command = re.compile(rf"""["']((?:{self._handed.programs}) [^"'\n]*)""".encode())

    def added_to(self, sites: Sequence[Site]) -> list[Site]:
        graph, found = self._handed.graph, dict[str, set[Place]]()
        leading = graph.above(site.place.path for site in sites)
        below = cache(lambda files: graph.below(leading.intersection(files)))
        for path in self._codebase.sources("python") if sites else ():
            for line, files in self._ways_from(path, lambda files: bool(below(tuple(files)))):
                places = set(self._with_users(Place(path, line)))
                for holder in below(tuple(files)).intersection(site.place.path for site in sites):
                    found.setdefault(holder, set()).update(places)
        added = ({*found.get(site.place.path, ()), *self._users_of_text(site)} for site in sites)
        return [
            replace(site, named_at=(*site.named_at, *sorted(more))) for site, more in zip(sites, added, strict=True)
        ]

    def _ways_from(self, path: str, leads_on: Callable[[Sequence[str]], bool]) -> Iterator[tuple[int, Sequence[str]]]:
        """Each line with the files behind it. The file is parsed only if it spells something that leads on."""
        codebase, scan, content = self._codebase, self._codebase.scan(path), self._codebase.content(path)
        spelt = [(content.count(b"\n", 0, at) + 1, files) for at, files in self._in_strings(path) if leads_on(files)]
        live = lines_with_live_strings(syntax_tree(codebase, path)) if spelt else ()
        yield from ((line, files) for line, files in spelt if line in live)
        yield from ((content.count(b"\n", 0, offset) + 1, files) for offset, files in self._read_unasked(path))
        names = {text: files for text in scan.strings if leads_on(files := self._handed.behind_name(text, path))}
        packages = {package_of(name) for name in scan.imports}
        set_up = {name: files for name in packages if leads_on(files := self._handed.behind_settings_of(name))}
        outline = unit.outline if (names or set_up) and (unit := codebase.unit(path)) else ()
        imports = [each for definition in outline for each in definition.facts.imports]
        for definition in outline:
            facts = definition.facts
            # A function's own footprint covers the names that it spells.
            texts = facts.strings & names.keys() if definition.kind == "statement" else ()
            used = {package_of(each.module) for each in imports if each.bound in facts.variables} & set_up.keys()
            behind = (*(names[text] for text in sorted(texts)), *(set_up[name] for name in sorted(used)))
            yield from ((definition.last_line, files) for files in behind)

    def _users_of_text(self, site: Site) -> Iterator[Place]:
        is_a_string = not site.is_call and site.place.column and site.place.path in self._handed.graph
        return (each for each in (self._with_users(site.place) if is_a_string else ()) if each != site.place)

    def named_in(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        """The source files behind each, after its offset."""
        return chain(self._in_strings(path), self._read_unasked(path))

    def _in_strings(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        content, handed = self._codebase.content(path), self._handed
        yield from self._paths_in(path)
        for found in self._command.finditer(content):
            yield found.start(), handed.behind_command(found[1].decode(errors="replace"))
        for found in _RUNS_MODULE.finditer(content):
            yield found.start(), handed.behind_module(found[1].decode())
        for found in _QUOTED_IMPORT.finditer(content) if self._codebase.project.may_be_test_code(path) else ():
            names = scan(found[1].replace(b"\\n", b"\n")).imports
            yield found.start(1), [file for name in names for file in handed.behind_module(name)]

    def _read_unasked(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        for function, settings in READ_UNASKED.items():
            for found in re.finditer(re.escape(f"{function}(".encode()), self._codebase.content(path)):
                yield found.start(), [file for name in settings for file in self._handed.behind_end(name)]

    def _paths_in(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        """A directory for `sys.path` is none, since imports show what is loaded from there."""
        content = self._codebase.content(path)
        for found in _QUOTED_PATH.finditer(content):
            spelt = "/".join(re.findall(r"""["']([^"']+)["']""", found[0].decode())).rstrip("/")
            spelt = re.sub(r"/[^/]*{[^/]*$", "", spelt)  # Any file of the directory may be meant.
            word, start = posixpath.basename(spelt), found.start()
            if word not in self._handed.by_name or word == "__init__.py" or not _is_a_path(spelt, content, start):
                continue
            if files := self._handed.behind_end(re.sub(r"^(.*[}.])?/", "", spelt), path):
                around = self._codebase.text_around(path, content.count(b"\n", 0, start) + 1)
                yield from [(start, files)] if word.endswith(".py") or "sys.path" not in around else []

    def _with_users(self, place: Place) -> Iterator[Place]:
        """A run finds a constant in the heap, where it has no footprint. So the code that names the constant counts."""
        yield place
        codebase, unit = self._codebase, self._codebase.unit(place.path)
        outline = unit.outline if unit else ()
        around = (each for each in outline if each.first_line <= place.line <= each.last_line)
        imports = (each for definition in outline for each in definition.facts.imports)
        libraries = {each.bound for each in imports if not codebase.shared(PythonLoads).module(each.module, place.path)}
        statements = (each for each in around if each.kind == "statement" and not each.is_main_block)
        constants = {name for each in statements for name in each.defines[:1]} - libraries
        for path in sorted(self._handed.graph.above([place.path])) if constants else ():
            user = codebase.unit(path) if any(codebase.spells(path, name.encode()) for name in constants) else None
            for each in user.outline if user else ():
                named = (*each.facts.variables, *each.facts.attributes, *(spelt.member for spelt in each.facts.imports))
                if each.kind in ("function", "method") and not constants.isdisjoint(named):
                    yield Place(path, each.last_line)


def _is_a_path(spelt: str, content: bytes, start: int) -> bool:
    """Unlike a route such as `/tools`, or a lone word where nothing speaks of a path."""
    before = content[max(start - _LOOK_BACK, 0) : start]
    if spelt.startswith("/"):
        return before.rstrip().endswith(b"+")
    return not spelt.isidentifier() or _SPEAKS_OF_A_PATH.search(before) is not None
