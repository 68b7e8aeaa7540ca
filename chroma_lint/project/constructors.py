"""How a call that builds a Chroma client is described, by the built-in models and by users alike.

An argument is named by a *path*: a parameter, then keys or attributes inside its value, as in
`options.clientParams.database`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class StoreRule:
    """One place where a constructor may keep its data. The first rule whose `when` holds decides."""

    kind: Literal["memory", "directory", "server", "cloud", "settings", "client"]
    """`settings` leaves the choice to Chroma's settings; `client` means that it is handed a client and is no site."""
    when: tuple[str, ...] = ()
    """Paths of arguments that must all be given and true. `path=text` asks for that value.

    `path=None` asks for a null, and `path!=None` for anything else, even an empty string.
    """
    at: str | None = None
    """The path of the argument that holds the directory or the host."""
    default: str | None = None
    """The directory or host when that argument is left out."""
    port: str | None = None
    settings: str | None = None
    """The path of an argument that holds Chroma's settings."""
    local_only: bool = False
    """Chroma's settings can't turn this memory or directory into a server."""
    ignores_namespace: bool = False
    """The tenant and database are accepted, but never reach the client."""
    fixed_database: str | None = None
    factory: str | None = None
    """In place of the constructor's, for this store."""


@dataclass(frozen=True)
class Constructor:
    names: tuple[str, ...]
    """The module and the attributes that lead to it, joined by dots."""
    language: Literal["python", "javascript"] = "python"
    parameters: tuple[str, ...] = ()
    """The names of the positional parameters, in order."""
    tenant: str | None = None
    database: str | None = None
    empty_name: Literal["error", "default", "environment"] = "error"
    """What a null or empty tenant or database means."""
    stores: tuple[StoreRule, ...] = field(default=(StoreRule("server"),))
    returns: Literal["client", "admin", "wrapper", "other"] = "client"
    """A `wrapper` stands for its store, so that its methods read and write there. Of an `other` nothing is known."""
    access: Literal["connects", "writes"] = "connects"
    lazy: bool = False
    """A wrapper connects on its first use. That is judged too, with the mocks and the directory of that moment."""
    resets: tuple[str, ...] = ()
    """The methods of a wrapper that call its client's `reset()`."""
    factory: str | None = None
    """The function of chromadb that a wrapper calls, as the wrapper's module names it. A mock of it mocks the wrapper.

    A module, such as `chromadb`, stands for its function that fits the kind of store.
    """
