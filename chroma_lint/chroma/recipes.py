"""The code that remedies print and fixes write."""

from __future__ import annotations

import json
from collections.abc import Mapping

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT
from chroma_lint.chroma.settings import SERVER_API
from chroma_lint.project.constructors import Constructor
from chroma_lint.results import Destination

TEST_DATABASE = "unit_test"
TEST_DIRECTORY_VARIABLE = "CHROMA_TEST_DIR"


def quoted(text: str) -> str:
    """A string literal, in Python and in JavaScript."""
    return json.dumps(text, ensure_ascii=False)


def takes_database(constructor: Constructor) -> bool:
    return constructor.database is not None and not all(rule.ignores_namespace for rule in constructor.stores)


def directory_parameter(constructor: Constructor) -> str | None:
    places = (rule.at for rule in constructor.stores if rule.kind == "directory")
    return next((at for at in places if at and at.isidentifier()), None)


def flag_is_on(language: str, flag: str, word: str) -> str:
    """Never a mere test for truth, which `false` would pass."""
    return f'os.getenv("{flag}") == "{word}"' if language == "python" else f'process.env.{flag} === "{word}"'


def set_variable(language: str, name: str, value: str) -> str:
    return f'os.environ["{name}"] = {value}' if language == "python" else f"process.env.{name} = {value};"


def database_by_flag(language: str, flag: str, word: str, otherwise: str = DEFAULT_DATABASE) -> str:
    condition = flag_is_on(language, flag, word)
    if language == "python":
        return f'database="{TEST_DATABASE}" if {condition} else {quoted(otherwise)}'
    return f'database: {condition} ? "{TEST_DATABASE}" : {quoted(otherwise)}'


def address_of(destination: Destination) -> dict[str, str] | None:
    """The code for a client's arguments that lead to a store, if the store is known in full."""
    if "*" in destination.store or destination.store.startswith(("~", "None")):
        return None
    if destination.kind == "directory":
        return {"path": quoted(destination.store)}
    host, _, port = destination.store.partition(":")
    return {"host": quoted(host), "port": port} if destination.kind == "server" and port.isdigit() else None


def admin_client(address: Mapping[str, str], more_settings: Mapping[str, str] | None = None) -> str:
    """Python. Without a host or a path, it is that of the store in memory."""
    names = {
        "host": "chroma_server_host",
        "port": "chroma_server_http_port",
        "ssl": "chroma_server_ssl_enabled",
        "headers": "chroma_server_headers",
        "path": "persist_directory",
    }
    fields = {"chroma_api_impl": quoted(SERVER_API)} if "host" in address else {}
    fields |= {"is_persistent": "True"} if "path" in address else {}
    fields |= {names[name]: value for name, value in address.items()}
    fields |= {name: value for name, value in (more_settings or {}).items() if name not in fields}
    return f"chromadb.AdminClient(chromadb.Settings({', '.join(f'{name}={value}' for name, value in fields.items())}))"


def create_database(language: str, destination: Destination, name: str) -> str | None:
    """One line that does nothing if the database exists. None if the store isn't known well enough."""
    address = address_of(destination)
    if address is None or "*" in name + destination.tenant:
        return None
    if language != "python":
        admin = f"new AdminClient({{ host: {address.get('host')}, port: {address.get('port')}, ssl: false }})"
        arguments = f"{{ name: {quoted(name)}, tenant: {quoted(destination.tenant)} }}"
        return f"await {admin}.createDatabase({arguments}).catch(() => {{}});"
    tenant = "" if destination.tenant == DEFAULT_TENANT else f", {quoted(destination.tenant)}"
    creation = f"create_database({quoted(name)}{tenant})"
    if "path" in address:  # Chroma refuses a second client on a directory if its settings differ.
        steps = f"admin = {admin_client(address)}; admin.clear_system_cache(); admin.{creation}"
        return f"with contextlib.suppress(Exception): {steps}"
    return f"with contextlib.suppress(Exception): {admin_client(address)}.{creation}"
