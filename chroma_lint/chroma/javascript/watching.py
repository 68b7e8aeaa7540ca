"""What happens when a run gets to a site: a client is built, or something has taken the constructor's place."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from chroma_lint.chroma import client, unmodelled
from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.events import Connection, Delegation, Store, Target
from chroma_lint.chroma.javascript import http_clients, objects, picked_by_name
from chroma_lint.chroma.javascript.references import PACKAGE
from chroma_lint.chroma.picking import PICKED
from chroma_lint.chroma.requests import REQUEST
from chroma_lint.engine import ir
from chroma_lint.engine.libraries import holding
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.values import Arguments, Cause, Function, Unknown, Value, options
from chroma_lint.javascript.index.symbols import last_name
from chroma_lint.javascript.libraries.mock_functions import Mock
from chroma_lint.javascript.libraries.module_mocks import IMPORT, ModuleMocks
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.language import Semantics
from chroma_lint.javascript.semantics.objects import Class, External, Object, base_of
from chroma_lint.javascript.semantics.resolution import Resolution
from chroma_lint.project.constructors import Constructor
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site

_CHROMADB = Resolution("package", PACKAGE)
_LIST_MEMBERS = ("assign", "entries", "keys", "values", "getOwnPropertyDescriptors", "getOwnPropertyNames", "ownKeys")


class Watcher:
    def __init__(self, js: Semantics, mocks: ModuleMocks, driver: Driver) -> None:
        self.js, self.mocks, self.driver = js, mocks, driver
        self._constructors = constructors_for(js.process.codebase.settings.constructors, "javascript")

    def at_site(self, site: Site, callee: Value, arguments: Arguments) -> Value:
        it = self.js.it
        if not isinstance(call := it.frame.node, ir.Call) or last_name(call.callee) != site.spelling:
            return it.call(callee, arguments)
        if site.constructor == PICKED and not site.is_call:
            bit = self.driver.run.reach.site_bits[site.place]
            return it.each(
                callee, lambda option: picked_by_name.at_untraced_call(self.js, site, bit, option, arguments)
            )
        if site.constructor == PICKED:
            return it.each(callee, lambda option: picked_by_name.at_call(self.js, site, option, arguments))
        if not site.is_call:
            return self._at_reference(site, callee, arguments)
        is_described = site.constructor in (*self._constructors, *objects.NAMED_CLIENT.names)
        call_one = self._call_at_site if is_described else self._call_unmodelled
        call_one = self._request if site.constructor == REQUEST else call_one
        return it.each(callee, lambda option: call_one(site, option, arguments))

    def _at_reference(self, site: Site, callee: Value, arguments: Arguments) -> Value:
        it = self.js.it
        bit = self.driver.run.reach.site_bits[site.place]
        externals = [each for value in arguments.values() for each in options(value) if isinstance(each, External)]
        for handed in externals:
            handed.targets |= bit
        # The members of a package aren't listed, so a built-in function can't copy them.
        package = site.constructor.rpartition(".")[0]
        is_copied = any(each.name == package for each in externals) and site.spelling in _LIST_MEMBERS
        if is_copied or any(isinstance(each, (Unknown, External)) for each in options(callee)):
            it.give_up("a library is handed the constructor", bit, "Hand it a function that builds the client.")
        return it.call(callee, arguments)

    def _call_at_site(self, site: Site, callee: Value, arguments: Arguments) -> Value:
        js, process = self.js, self.js.process
        constructor = self._constructors.get(site.constructor, objects.NAMED_CLIENT)
        is_wrapper = constructor.returns == "wrapper"
        if is_wrapper and self.mocks.reaches_libraries and self.mocks.is_mocked(_CHROMADB):
            client.note_mock(process, site.constructor)
            return js.it.unknown("it is built on a mock", truth=True)
        if isinstance(callee, Unknown) and (current := self._mocked_constructor(site)) is not None:
            return js.it.each(current, lambda each: self._call_known(site, constructor, each, arguments))
        return self._call_known(site, constructor, callee, arguments)

    def _mocked_constructor(self, site: Site) -> Value | None:
        """What importing the site's constructor would give now, if its package is mocked."""
        package, *names = site.constructor.split(".")
        exports = self.mocks.intercept(self.js.modules.resolve(package, site.place.path), IMPORT) if names else None
        return exports and reduce(self.js.get, names, exports)

    def _call_known(self, site: Site, constructor: Constructor, callee: Value, arguments: Arguments) -> Value:
        js, process = self.js, self.js.process
        if isinstance(callee, Unknown) or (isinstance(callee, External) and not js.library.is_modelled(callee)):
            # The census knows what is called here, although the run lost track of it.
            return objects.construct(site.constructor, constructor, js, arguments)
        count = len(process.events)
        try:
            return js.it.call(callee, arguments)
        finally:
            built = [event.site for event in process.events[count:] if isinstance(event, (Connection, Delegation))]
            if site.place not in built and not isinstance(callee, External):
                if not built and constructor is objects.NAMED_CLIENT and self._is_production_code(callee):
                    objects.construct(site.constructor, constructor, js, arguments)
                else:
                    client.note_mock(process, site.constructor)

    def _is_production_code(self, callee: Value) -> bool:
        members = [callee]
        if isinstance(callee, Class):
            prototype = callee.slots["prototype"]
            members = [*callee.held(), *(prototype.held() if isinstance(prototype, Object) else ())]
        homes = [each.closure.module.path for each in members if isinstance(each, Function)]
        return not any(map(self.driver.run.is_test_code, homes)) and isinstance(callee, (Class, Function))

    def _has_reported(self, site: Site, since: int) -> bool:
        events = self.js.process.events[since:]
        return any(isinstance(event, (Connection, Delegation)) and event.site == site.place for event in events)

    def _request(self, site: Site, callee: Value, arguments: Arguments) -> Value:
        js, count = self.js, len(self.js.process.events)
        is_foreign = isinstance(callee, (Unknown, External))
        is_known = isinstance(callee, External) and js.library.is_modelled(callee)
        if is_foreign and not is_known:
            doubt = Cause(f"chroma-lint can't tell whether {site.spelling}() sends a request", site.place)
            http_clients.send(js, arguments, doubt=doubt)
        try:
            return js.it.call(callee, arguments)
        finally:
            if not self._has_reported(site, count):
                self._note_other_request(site, callee, arguments)

    def _note_other_request(self, site: Site, callee: Value, arguments: Arguments) -> None:
        """The call isn't known to have sent anything to Chroma."""
        js, process = self.js, self.js.process
        if isinstance(callee, Mock) or (isinstance(callee, Function) and not self._is_production_code(callee)):
            client.note_mock(process, REQUEST)
            return
        urls = options(http_clients.url_in(js, arguments))
        holes = [part for url in urls for part in getattr(url, "parts", (url,)) if isinstance(part, Unknown)]
        is_vague = any(isinstance(url, Unknown) for url in urls) or doubt_of(*holes) is not None
        if isinstance(callee, Unknown) or (is_vague and not isinstance(callee, Function)):
            unknown = holes[0] if holes else js.it.unknown(f"chroma-lint can't tell where {site.spelling}() sends it")
            target = Target(Store("unknown", "*", cause=unknown.cause), unknown, unknown)
            client.connect_to(process, REQUEST, (target,), unknown.cause)
        else:
            process.events.append(Delegation(site.place))

    def _call_unmodelled(self, site: Site, callee: Value, arguments: Arguments) -> Value:
        js, count = self.js, len(self.js.process.events)
        if isinstance(callee, Unknown) or (isinstance(callee, External) and not js.library.is_modelled(callee)):
            return _opening(js, site.constructor, arguments, lambda: js.it.call(callee, arguments))
        try:
            return js.it.call(callee, arguments)
        finally:
            if not self._has_reported(site, count):
                client.note_mock(js.process, site.constructor)


def call_unmodelled(name: str, js: JavaScript, arguments: Arguments) -> Value:
    """The model of a package's function that says `chroma`."""
    return _opening(js, name, arguments, lambda: js.library.call_unmodelled(js.library.external(name), arguments))


def _opening(js: JavaScript, name: str, arguments: Arguments, call: Callable[[], Value]) -> Value:
    options_given = (each for value in arguments.positional for each in options(value))
    handed = [inner for each in options_given for inner in (each, *(each.held() if type(each) is Object else ()))]
    if any(all(isinstance(base_of(each), objects.ClientObject) for each in options(value)) for value in handed):
        js.process.events.append(Delegation(js.it.place()))
        return call()
    opened = unmodelled.note_call(js.process, name)
    return holding(js.it, call(), opened)
