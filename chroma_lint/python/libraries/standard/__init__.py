"""The parts of the standard library that are modelled in code. The others are in sources/."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine.values import Value
from chroma_lint.python.libraries.standard import calculations, copying, documents, inert, patterns, records, text
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model

FUNCTIONS: dict[str, Model] = {
    name: model
    for module in (calculations, copying, documents, inert, patterns, records, text)
    for name, model in module.FUNCTIONS.items()
}
VALUES: dict[str, Callable[[Python], Value]] = {**calculations.VALUES, **patterns.VALUES, **text.VALUES}
ALIASES = {
    "typing_extensions": "typing",
    "backports.zoneinfo": "zoneinfo",
    **dict.fromkeys(("pysqlite3", "sqlean", "sqlite3.dbapi2"), "sqlite3"),
    **dict.fromkeys(("_thread.start_new_thread", "_thread.start_new"), "threading._start_new_thread"),
    "simplejson": "json",
    "ujson": "json",
    "orjson": "json",
    "json.decoder": "json",
    **dict.fromkeys(("tomli", "tomli_w", "toml"), "tomllib"),
    **dict.fromkeys(("asyncio.tasks", "asyncio.events", "asyncio.runners"), "asyncio"),
    **dict.fromkeys(("concurrent.futures.thread", "concurrent.futures.process"), "concurrent.futures"),
    "multiprocessing.dummy.Pool": "multiprocessing.ThreadPool",
    **dict.fromkeys(("multiprocessing.pool", "multiprocessing.dummy"), "multiprocessing"),
}
