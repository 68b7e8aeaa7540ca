"""What happens when a run gets to a call that the census has listed."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.chroma import client
from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.picking import PICKED
from chroma_lint.chroma.python import objects
from chroma_lint.chroma.python.census import library_constructors
from chroma_lint.chroma.python.picked_by_name import at_call
from chroma_lint.chroma.python.requests import at_request
from chroma_lint.chroma.python.symbols import last_name
from chroma_lint.chroma.requests import REQUEST
from chroma_lint.engine import ir
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Function,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External, Instance

_PARTS_OF_WRAPPERS = {"_client": "client", "chroma_client": "client", "_collection": "collection"}


def at_site(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    node = py.it.frame.node
    if isinstance(node, ir.Call) and last_name(node.callee) != site.spelling:
        return py.it.call(callee, arguments)
    if site.constructor == PICKED:
        return py.it.each(callee, lambda option: at_call(py, site, option, arguments))
    if not site.is_call:
        return (
            _at_lookup(driver, py, site, callee, arguments)
            if site.spelling == "getattr"
            else py.it.call(callee, arguments)
        )
    watcher = at_request if site.constructor == REQUEST else _call_at_site
    count = len(py.process.events)
    result = py.it.each(callee, lambda option: watcher(driver, py, site, option, arguments))
    _equip_subclass(
        py, site, _being_initialised(py) if site.spelling == "__init__" else result, py.process.events[count:]
    )
    return result


def _being_initialised(py: Python) -> Value:
    frame = py.it.frame
    parameters = frame.function.node.parameters if frame.function is not None else ()
    return frame.scope.slots.get(parameters[0].name, MISSING) if parameters else MISSING


def _equip_subclass(py: Python, site: Site, instance: Value, events: Sequence[object]) -> None:
    """An instance of a wrapper's subclass holds the wrapper's client, as in `self._client.reset()`."""
    built = [event for event in events if isinstance(event, Connection) and event.site == site.place]
    if isinstance(instance, Instance) and instance.cls.foreign and len(built) == 1:
        for name, kind in _PARTS_OF_WRAPPERS.items():
            py.it.heap.write(instance, name, objects.ClientObject(client.Client(py.process, built[0], kind)))


def _call_at_site(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    described = py.process.codebase.shared(library_constructors).get(site.constructor)
    constructor = described or objects.ANY_CHROMA_CLIENT
    if isinstance(callee, Unknown):
        # The census knows what is called here, although the run lost track of it.
        if described is None:
            return objects.construct(site.constructor, constructor, py, arguments)
        return _call_constructor(py, site, arguments)
    if isinstance(callee, External) and callee.name.endswith(".__init__"):
        return _call_constructor(py, site, arguments.with_positional(arguments.positional[1:]))
    function, bound = underlying_function(py, callee)
    is_own = described is None or described in py.process.codebase.settings.constructors
    if is_own and isinstance(callee, (Class, Function)) and not _is_fake(driver, callee, function):
        objects.construct(site.constructor, constructor, py, _by_name(function, bound, arguments))
    elif isinstance(callee, Mock) or (not isinstance(callee, External) and _is_fake(driver, callee, function)):
        client.note_mock(py.process, site.constructor)
    return py.it.call(callee, arguments)


def _call_constructor(py: Python, site: Site, arguments: Arguments) -> Value:
    return py.library.call(py.library.external(site.constructor), arguments)


def _is_fake(driver: Driver, callee: Value, function: Function | None) -> bool:
    """Whether a test put it in the constructor's place."""
    if isinstance(callee, Class) and (callee.foreign or callee.name == "ChromaClient"):
        return False
    return function is None or driver.run.is_test_code(function.closure.module.path)


def _by_name(function: Function | None, bound: int, arguments: Arguments) -> Arguments:
    """The arguments under the names of the project's own parameters, with its defaults."""
    if function is None:
        return arguments
    names = [each.name for each in function.node.parameters[bound:] if each.kind in ("positional", "either")]
    keywords = {**function.defaults, **dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
    return Arguments([], keywords, None, arguments.more_keywords or arguments.more_positional)


def _at_lookup(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    """`getattr(chromadb, name)`."""
    if any(string(option) is None for option in options(arguments.get(1))):
        reason = "a constructor is picked by a name that isn't known"
        py.it.give_up(reason, driver.run.reach.site_bits[site.place], "Spell the constructors out.")
    return py.it.call(callee, arguments)
