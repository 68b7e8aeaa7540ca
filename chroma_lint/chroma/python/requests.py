"""Python's calls that may send a request to Chroma's REST interface."""

from __future__ import annotations

import re
from collections.abc import Iterator

from chroma_lint.chroma import requests
from chroma_lint.chroma.configured import keys_of_urls
from chroma_lint.chroma.events import Delegation
from chroma_lint.chroma.python.symbols import last_name
from chroma_lint.chroma.python.url_flow import TAKE_A_VERB, UrlFlow
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Arguments, Cause, Text, Unknown, Value, options, string
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.sites import Site
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External
from chroma_lint.results import Place

_NAME_A_DATABASE = re.compile(r"(^|/)databases|[?&]database=")
_INTERCEPTORS = ("aioresponses", "httpretty", "pook", "pytest_httpx", "requests_mock", "responses", "respx", "vcr")
_INTERCEPTING_WORDS = (*_INTERCEPTORS[:5], "httpx_mock", "respx_mock", "MockTransport")


def request_sites(codebase: Codebase, graph: LoadGraph) -> Iterator[Site]:
    """The calls that are named like senders and are handed something made from Chroma's path."""
    sources = codebase.sources("python")
    spelling = [path for path in sources if codebase.spells_any(path, requests.PATH_WORDS)]
    texts = (text for path in spelling for text in codebase.texts_holding(path, "database"))
    is_spelt = any(codebase.spells(path, "api/v") for path in spelling) and any(map(_NAME_A_DATABASE.search, texts))
    keys = {spelt for key in keys_of_urls(codebase.project) for spelt in _spellings(key)}
    if not keys and not is_spelt:
        return
    spelling += [path for path in sources if codebase.spells_any(path, keys)]
    flow = UrlFlow(codebase, keys)
    pending = [path for path in spelling if flow.starts_in(path)]
    seen = set(pending)
    while pending:
        # Files that this one loads may hold a helper that sends, and files that load it may use its constants.
        near = {other for path in seen for other in (*graph.loaders_of(path), *graph.loaded_by(path))} - seen
        flow.spread(sorted(seen))
        pending = [path for path in sorted(near) if codebase.spells_any(path, flow.words)]
        seen.update(pending)
    for path in sorted(seen):
        yield from (
            Site(Place(path, call.line, call.column), requests.REQUEST, spelling=last_name(call.callee))
            for call in flow.senders(path)
        )


def _spellings(key: str) -> set[str]:
    """A class of settings drops a variable's prefix, and its case."""
    words = key.replace("-", "_").split("_")
    endings = {"_".join(words[start:]) for start in range(max(len(words) - 1, 1))}
    return {key, *endings, *(each.lower() for each in endings), *(each.upper() for each in endings)}


def at_request(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    name = callee.name.rpartition(".")[2] if isinstance(callee, External) else site.spelling or ""
    takes_verb = name in TAKE_A_VERB
    url = arguments.get(int(takes_verb), "url", arguments.get(None, "base_url"))
    verb = string(arguments.get(0 if takes_verb else None, "method")) or name
    is_library = isinstance(callee, Unknown) or (isinstance(callee, External) and not _intercepts(callee.name))
    if is_library or isinstance(callee, Mock):
        is_sent = requests.note_request(py.process, url, verb, doubt=_doubt(driver), is_mocked=not is_library)
        if not is_sent and is_library and any(map(_may_be_any_url, options(url))):
            py.it.give_up("the URL of this request isn't known", driver.run.reach.site_bits[site.place])
    py.process.events.append(Delegation(site.place))
    return py.it.call(callee, arguments)


def _may_be_any_url(url: Value) -> bool:
    return isinstance(url, Unknown) or (isinstance(url, Text) and "api/v" not in spell(url))


def _intercepts(name: str) -> bool:
    return name.partition(".")[0] in _INTERCEPTORS


def _doubt(driver: Driver) -> Cause | None:
    """Where the tests use a library that answers requests in a server's place."""
    codebase = driver.process.codebase
    for path in filter(driver.run.is_test_code, codebase.sources("python")):
        uses_fixture = codebase.spells_any(path, _INTERCEPTING_WORDS)
        if uses_fixture or any(map(_intercepts, codebase.scan(path).imports)):
            return Cause("the tests may intercept the request", Place(path, 1), "Name a test database in the URL.")
    return None
