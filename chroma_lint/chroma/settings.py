"""Chroma's own settings, which can turn any client into one on disk or on a server."""

from __future__ import annotations

from chroma_lint.engine.joins import or_default
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import FALSE, MISSING, NONE, Const, Origin, Value, boolean, string
from chroma_lint.project.data_files import read_dotenv
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.system import files
from chroma_lint.system.process import Process

SERVER_API = "chromadb.api.fastapi.FastAPI"
DEFAULTS: dict[str, Value] = {
    "chroma_api_impl": Const("chromadb.api.rust.RustBindingsAPI"),
    "chroma_db_impl": NONE,
    "chroma_server_host": NONE,
    "chroma_server_http_port": NONE,
    "is_persistent": FALSE,
    "persist_directory": Const("./chroma"),
}


def from_environment(process: Process) -> dict[str, Value]:
    """What `Settings()` holds now. These variables count as unset unless the project sets them."""
    saved = _dotenv(process)
    spellings = {name.lower(): name for name in process.environment.slots if isinstance(name, str)}
    fields = {}
    for name, default in DEFAULTS.items():
        found = process.environment.peek(spellings.get(name, name.upper()))
        fields[name] = or_default(found, saved.get(name, default))
    fields["is_persistent"] = lift(process.it, as_boolean, fields["is_persistent"])
    return fields


def as_boolean(value: Value) -> Value:
    text = string(value)
    return value if text is None else boolean(text.lower() in ("1", "true", "yes", "on", "t", "y"))


def _dotenv(process: Process) -> dict[str, Value]:
    was_ambient = process.read_ambient
    text = files.read(process, Const(".env"))
    process.read_ambient = was_ambient
    if text is MISSING or not isinstance(text, Const):
        return {}
    try:
        entries = read_dotenv(str(text.value).encode())
    except Unreadable:
        return {}
    origin = Origin(text.origin.path, 1, "the file .env") if text.origin else None
    return {name.lower(): Const(value, origin) for name, value in entries.items() if value is not None}


def is_remote(api: Value) -> bool | None:
    name = string(api)
    return None if name is None else "fastapi" in name.lower() or name == "rest"
