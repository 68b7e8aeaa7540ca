"""Plugs Chroma into JavaScript's analysis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import takewhile

from chroma_lint.chroma.changes import Change
from chroma_lint.chroma.events import MissingDatabase, RejectedName
from chroma_lint.chroma.javascript import http_clients, objects
from chroma_lint.chroma.javascript.census import Census
from chroma_lint.chroma.javascript.references import PACKAGE
from chroma_lint.chroma.javascript.watching import Watcher, call_unmodelled
from chroma_lint.javascript.libraries.module_mocks import ModuleMocks
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.semantics.language import Semantics
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place
from chroma_lint.system.process import Process


class ChromaInJavaScript(JavaScriptPlugin):
    @cached_property
    def _census(self) -> Census:
        return Census(self.codebase)

    def census(self) -> Sequence[Site]:
        return self._census.sites

    def may_hold_site(self, path: str) -> bool:
        return self._census.may_hold_site(path)

    def administration(self) -> Sequence[Place]:
        return self._census.administration

    def install(self, js: Semantics, mocks: ModuleMocks, driver: Driver) -> None:
        js.library.functions.update({**objects.constructor_models(js), **http_clients.FUNCTIONS})
        if driver.run.sites:  # A configuration is first read for the sake of the census.
            bits = driver.run.reach.site_bits
            js.modules.sites_in_text = sum({bits.get(site.place, 0) for site in self._census.textual})
            for site in driver.run.sites:
                has_model = site.constructor.startswith(f"{PACKAGE}.") or site.constructor in self._census.unmodelled
                if not site.is_call and site.spelling is None and has_model:
                    js.library.external(site.constructor).targets |= bits[site.place]
            for name in self._census.unmodelled:
                members = [] if "." in name else [f"{name}.*"]
                js.library.functions.update(dict.fromkeys((name, *members), partial(call_unmodelled, name)))
        watcher = Watcher(js, mocks, driver)
        for site in driver.run.sites:
            driver.it.watched_lines.add(site.place.line)
            driver.it.watched[site.place] = partial(watcher.at_site, site)

    def note_expected_failure(self, process: Process) -> None:
        of_one_call = (RejectedName, MissingDatabase, Change)
        recent = takewhile(lambda event: isinstance(event, of_one_call), reversed(process.events))
        rejected = (
            event for event in recent if isinstance(event, RejectedName) and event.entry == process.it.entry.name
        )
        if (last := next(rejected, None)) is not None:
            process.events.remove(last)
