"""Where code spells a path or a command line that leads to a site. No footprint shows that way."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import package_of
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.handed_files import READ_UNASKED, HandedFiles
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.syntax_trees import literals_of
from chroma_lint.python.index.task_files import TaskFiles
from chroma_lint.python.syntax.loose_code import imports_in
from chroma_lint.results import Place

_PATH = re.compile(r"(?:[\w.{}-]*/)*[\w.{}-]+/?")
_IN_A_PACKAGE = re.compile(r"(?<![\w./-])([A-Za-z_]\w*(?:[./]\w+)*)(?:\.(?:\{\w*\}|%s)|/(?:\{\w*\}|%s)(?=\.py))")
"""The name or the path of a module whose last step is filled in."""
_RUNS_MODULE = re.compile(r"-m ([\w.]+)")


class NamingPlaces:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._handed = codebase, codebase.shared(HandedFiles)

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
        codebase, scan = self._codebase, self._codebase.scan(path)
        yield from self._in_strings(path, leads_on)
        yield from self._read_unasked(path)
        yield from self._for_a_helper(path)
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
        """The source files behind each, after its line."""
        return chain(self._in_strings(path, bool), self._read_unasked(path))

    def _in_strings(self, path: str, leads_on: Callable[[Sequence[str]], bool]) -> Iterator[tuple[int, Sequence[str]]]:
        behind = {text: files for text in self._codebase.scan(path).texts if (files := self._behind(text, path))}
        behind = {text: files for text, files in behind.items() if leads_on(files)}
        for text, line, _ in literals_of(self._codebase, path) if behind else ():
            if text in behind and not self._is_for_the_search_path(text, Place(path, line)):
                yield line, behind[text]

    def _behind(self, text: str, path: str) -> list[str]:
        handed = self._handed
        if not text.isprintable() and self._codebase.spells(path, "pickle") and (files := handed.behind_pickle(text)):
            return files
        in_packages = [file for name in _IN_A_PACKAGE.findall(text) for file in handed.in_package(name)]
        if " " not in text:
            return [*self._behind_path(text, path), *handed.behind_word(text, path), *in_packages]
        modules = _RUNS_MODULE.findall(text) if text.startswith("-m ") else []
        modules += imports_in(text) if self._codebase.project.may_be_test_code(path) else ()
        return [
            *handed.behind_command(text),
            *(file for name in modules for file in handed.behind_module(name)),
            *in_packages * ("import " in text),
        ]

    def _behind_path(self, text: str, holder: str) -> list[str]:
        """A route such as `/tools` is none."""
        # Where the last step is filled in, any file of the directory may be meant.
        directory, _, word = text.rstrip("/").rpartition("/")
        spelt = directory if "{" in word else text.rstrip("/")
        word = posixpath.basename(spelt)
        if word not in self._handed.by_name or word == "__init__.py" or text[0] == "/" or not _PATH.fullmatch(text):
            return []
        return self._handed.behind_end(re.sub(r"^(.*[}.])?/", "", spelt), holder)

    def _is_for_the_search_path(self, text: str, place: Place) -> bool:
        """Imports show what is loaded from such a directory."""
        unit = self._codebase.unit(place.path)
        if unit is None or " " in text or text.endswith(".py"):
            return False
        around = [each for each in unit.outline if each.first_line <= place.line <= each.last_line]
        return any("sys.path" in each.facts.dotted for each in around[-1:])

    def _for_a_helper(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        """The tasks and the installed commands that a file may have what it imports start."""
        commands = self._codebase.shared(Commands)
        if not commands.starts_any(path) and path in self._above_starters:
            programs = self._codebase.shared(TaskFiles).task_runners.union(commands.installed)
            yield from ((line, self._handed.behind_program(each)) for line, each in commands.lines_with(programs, path))

    @cached_property
    def _above_starters(self) -> set[str]:
        starts_any = self._codebase.shared(Commands).starts_any
        return self._handed.graph.above(filter(starts_any, self._codebase.sources("python")))

    def _read_unasked(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        for function, settings in READ_UNASKED.items():
            unit = self._codebase.unit(path) if function in self._codebase.scan(path).calls else None
            outline = unit.outline if unit else ()
            imports = (spelt for each in outline for spelt in each.facts.imports)
            spellings = {function, *(each.bound for each in imports if each.member == function)}
            for caller in (each for each in outline if not spellings.isdisjoint(each.facts.calls)):
                yield caller.last_line, [file for name in settings for file in self._handed.behind_end(name)]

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
            user = codebase.unit(path) if codebase.spells_any(path, constants) else None
            for each in user.outline if user else ():
                named = (*each.facts.variables, *each.facts.attributes, *(spelt.member for spelt in each.facts.imports))
                if each.kind in ("function", "method") and not constants.isdisjoint(named):
                    yield Place(path, each.last_line)
