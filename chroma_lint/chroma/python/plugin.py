"""Plugs Chroma into Python's analysis."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from chroma_lint.chroma.client import ensure_every_database
from chroma_lint.chroma.python import disarming, exports, objects, openers, settings, unmodelled, watching
from chroma_lint.chroma.python.census import Census, library_constructors
from chroma_lint.chroma.settings import DEFAULT_FIELDS
from chroma_lint.chroma.textual import IN_TEXT
from chroma_lint.engine.values import Cause
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.starters import BUILD_COMMANDS
from chroma_lint.python.index.texts import RUNNERS_OF_FILES
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics import handed_names, written_code
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import Models
from chroma_lint.system.process import Process

_SOURCES = {file.stem: file for file in sorted((Path(__file__).parent / "sources").glob("*.py"))}


class ChromaInPython(PythonPlugin):
    packages = frozenset({"chromadb"})
    own_variables = frozenset(DEFAULT_FIELDS)

    @cached_property
    def _census(self) -> Census:
        return Census(self.codebase)

    def census(self, examples: Iterable[tuple[str, str]]) -> Sequence[Site]:
        return [*self._census.sites, *self._census.in_examples(examples)]

    def may_hold_site(self, path: str) -> bool:
        return self._census.may_hold_site(path)

    def models(self, general: Models) -> Models:
        return replace(
            general,
            functions={**general.functions, **settings.FUNCTIONS},
            values={**general.values, **objects.VALUES},
            sources={**general.sources, **_SOURCES},
            aliases={**general.aliases, **exports.ALIASES},
        )

    def install(self, py: Python) -> None:
        constructors = {**openers.FUNCTIONS, **objects.constructor_models(py)}
        unknown = {name: partial(unmodelled.call, name) for name in self.codebase.shared(unmodelled.unmodelled_names)}
        of_modules = {f"{name}.*": model for name, model in unknown.items() if name.islower()}
        py.library.functions.update(unknown | of_modules | constructors)
        own = {name for each in self.codebase.settings.constructors for name in each.names}
        foreign = (
            name for name in self.codebase.shared(library_constructors) if name not in own and name not in unknown
        )
        py.library.packages -= {name.partition(".")[0] for name in constructors}
        py.library.packages |= {name.partition(".")[0] for name in foreign}

    def watch_sites(self, py: Python, driver: Driver) -> None:
        bits = driver.run.reach.site_bits
        in_text = self._census.in_text if bits else ()
        py.sites_in_text = [(bits[each.place], each) for each in in_text if each.place in bits]
        by_name: list[tuple[int, tuple[str, ...]]] = []
        for site in (each for each in driver.run.sites if each.constructor != IN_TEXT):
            if not site.place.path.endswith(".py"):
                by_name.append((bits[site.place], (site.constructor, posixpath.basename(site.place.path))))
                py.sites_in_settings |= bits[site.place]
            elif site.place.column:
                driver.it.watched_lines.add(site.place.line)
                driver.it.watched[site.place] = partial(watching.at_site, driver, py, site)
            else:
                referred_to = tuple(sorted(self._census.referred_to_at.get(site.place, [site.constructor])))
                by_name.append((bits[site.place], referred_to))
                for name in referred_to:
                    py.library.external(name).targets |= bits[site.place]
            if site.place in self._census.taken_from_modules:
                py.library.external(site.constructor.rpartition(".")[0]).targets |= bits[site.place]
        py.sites_by_name = by_name
        py.sites_behind_paths = sum(bits[site.place] for site in driver.run.sites if site.named_at)

    def note_import(self, py: Python, name: str) -> None:
        package = name.partition(".")[0]
        if package == "chromadb":
            settings.capture(py)
        else:
            disarming.note_import(py, name)
        if package in RUNNERS_OF_FILES:
            behind = written_code.behind_files(py, RUNNERS_OF_FILES[package])
            py.it.note_gap(Cause(f"{package} may run the code in a file", py.it.place()), behind)
        if package in BUILD_COMMANDS:
            handed_names.note_commands_in_file(py, package)
        if package in ("crewai", "crewai_tools"):
            py.it.apply(py.library.value("_crewai.note_import"))

    def note_isolation(self, process: Process) -> None:
        ensure_every_database(process)
