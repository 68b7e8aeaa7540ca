"""Hand-written requests to Chroma's REST interface."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from chroma_lint.chroma import client, stores
from chroma_lint.chroma.events import Target
from chroma_lint.engine import strings
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Cause, Const, Value, options
from chroma_lint.system.process import Process

REQUEST = "request"
"""What stands for the constructor at such a site."""
PATH_WORDS = ("api/v2", "api/v1/collections", "tenants/")
"""A file that takes part in spelling such a URL holds one of these."""

_NAME = r"[^/?&#]+"
_SECOND_VERSION = re.compile(
    rf"(?P<server>.*?)/?api/v2/tenants/(?P<tenant>{_NAME})/databases/(?P<database>{_NAME})(?P<rest>[^?#]*)"
)
_FIRST_VERSION = re.compile(
    r"(?P<server>.*?)/?api/v1(?P<rest>/collections[^?]*)"
    rf"(?=.*[?&]tenant=(?P<tenant>{_NAME}))(?=.*[?&]database=(?P<database>{_NAME}))"
)
_PIECE_OF_PATH = re.compile(
    r"api/v2/tenants|(^|/)tenants/[^ ]*/databases|api/v1/collections[^ ]*[?&](tenant|database)="
)
_METHOD_OF_VERB = {
    "GET": "get",
    "HEAD": "get",
    "POST": "create",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
}
_OPERATIONS = ("add", "upsert", "update", "delete", "get", "query", "search", "count")


def may_start_path(text: str) -> bool:
    """For a census: whether a string, with `*` for its computed parts, may be that part of a URL."""
    return _PIECE_OF_PATH.search(text) is not None and len(text.split()) == 1


def note_request(
    process: Process, url: Value, verb: str = "", *, doubt: Cause | None = None, is_mocked: bool = False
) -> bool:
    """Notes a request from the current place, if the URL, a string, names a tenant and a database.

    `doubt` says why the request may never be sent.
    """
    paths = [(option, found) for option in options(url) if (found := _match(spell(option)))]
    if not paths:
        return False
    if is_mocked:
        client.note_mock(process, REQUEST)
        return True
    here = process.it.place()
    if len(paths) < len(options(url)):
        doubt = doubt or Cause("the URL depends on a condition that can't be decided", here)
    if not all(found["server"] for _, found in paths):
        doubt = doubt or Cause("the URL doesn't name its server", here)
    sender = client.connect_to(process, REQUEST, tuple(_targets(process, (option for option, _ in paths))), doubt)
    rest, verb = paths[0][1]["rest"].rstrip("/"), verb.upper()
    if verb == "DELETE" and not rest:
        sender.delete_own_database()
    operation = rest.rpartition("/")[2]
    sender.used(operation if operation in _OPERATIONS else _METHOD_OF_VERB.get(verb, "request"))
    return True


def _match(url: str) -> re.Match[str] | None:
    return _SECOND_VERSION.match(url) or _FIRST_VERSION.match(url)


def _targets(process: Process, urls: Iterable[Value]) -> Iterator[Target]:
    for url in urls:
        # The URL's origin says where its server came from, which needn't hold for the names.
        anonymous = strings.from_parts(strings.parts_of(url))
        server = strings.through(partial(_part, "server"), url)
        tenant, database = (strings.through(partial(_part, name), anonymous) for name in ("tenant", "database"))
        yield from (Target(store, tenant, database) for store in stores.servers(process, server, Const("")))


def _part(name: str, url: str) -> str:
    found = _match(url)
    return found[name] if found else ""
