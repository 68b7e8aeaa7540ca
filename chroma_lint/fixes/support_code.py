"""The functions that a fix adds to the user's module."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from chroma_lint.chroma.names import DEFAULT_TENANT
from chroma_lint.fixes.conventions import Conventions

# Each parameter's annotation and default. The names and defaults are those of Chroma's constructors.
_PARAMETERS = {
    "host": ("str", '"localhost"'),
    "port": ("int", "8000"),
    "ssl": ("bool", "False"),
    "headers": ('"dict[str, str] | None"', "None"),
    "path": ("object", '"./chroma"'),
    "settings": ('"chromadb.Settings | None"', "None"),
    "tenant": ("str", f'"{DEFAULT_TENANT}"'),
}


@dataclass(frozen=True)
class Creator:
    """A function that creates the test database in one kind of store, and returns its name."""

    name: str
    parameters: tuple[str, ...]
    always: tuple[str, ...]
    """The parameters that it has even if no call passes them."""
    settings: tuple[tuple[str, str, str | None], ...]
    """What Chroma's constructor writes to its settings: the field, the value and the parameter that it needs."""


ON_SERVER = Creator(
    "_test_database_on",
    ("host", "port", "ssl", "headers", "settings", "tenant"),
    ("host", "port"),
    (
        ("chroma_api_impl", '"chromadb.api.fastapi.FastAPI"', None),
        ("chroma_server_host", "host", None),
        ("chroma_server_http_port", "int(port)", None),
        ("chroma_server_ssl_enabled", "ssl", "ssl"),
        ("chroma_server_headers", "headers", "headers"),
    ),
)
IN_DIRECTORY = Creator(
    "_test_database_in",
    ("path", "settings", "tenant"),
    ("path",),
    (("is_persistent", "True", None), ("persist_directory", "str(path)", None)),
)
IN_MEMORY = Creator("_test_database_in_memory", ("settings", "tenant"), (), (("is_persistent", "False", None),))
BY_SETTINGS = Creator("_test_database_for", ("settings", "tenant"), (), ())


def flag_reader(name: str, conventions: Conventions, *, annotated: bool) -> str:
    words = [f'"{word}"' for word in conventions.words]
    test = f"== {words[0]}" if len(words) == 1 else f"in ({', '.join(words)})"
    return f'def {name}(){" -> bool" if annotated else ""}:\n    return os.environ.get("{conventions.flag}") {test}\n'


def temp_directory(name: str, *, annotated: bool) -> str:
    """Named after the real one, so that every module which opens that meets the same store."""
    header = f'def {name}(path: "str | os.PathLike[str]") -> str:' if annotated else f"def {name}(path):"
    return (
        f'{header}\n    """Return the temp directory that tests use in place of this one."""\n'
        '    name = os.path.abspath(path).replace(os.sep, "_").replace(":", "")\n'
        '    return os.path.join(tempfile.gettempdir(), "chroma_test_" + name)\n'
    )


def database_creator(
    name: str,
    creator: Creator,
    passed: Collection[str],
    conventions: Conventions,
    *,
    annotated: bool,
    has_chromadb: bool,
) -> str:
    """`passed` holds the parameters that calls use, and `**` if one passes a mapping."""
    names = [each for each in creator.parameters if each in creator.always or each in passed or "**" in passed]
    parameters = [_parameter(each, annotated, has_chromadb) for each in names]
    if "**" in passed:
        parameters.append("**_: object" if annotated else "**_")
    ending = ") -> str:" if annotated else "):"
    header = f"def {name}({', '.join(parameters)}{ending}"
    if len(header) + len(creator.name) > conventions.width:
        header = "\n".join([f"def {name}(", *(f"    {each}," for each in parameters), ending])
    tenant = ", tenant" if "tenant" in names else ""
    body = [
        '"""Create the database that tests use, if it is missing, and return its name."""',
        *([] if has_chromadb else ["import chromadb", ""]),
        f"settings = {'settings or ' if 'settings' in names else ''}chromadb.Settings()",
        *(f"settings.{field} = {value}" for field, value, needs in creator.settings if needs in (None, *names)),
        "try:",
        f'    chromadb.AdminClient(settings).create_database("{conventions.database}"{tenant})',
        "except Exception as error:  # The class depends on the store and Chroma version.",
        '    if "already exists" not in str(error):',
        "        raise",
        f'return "{conventions.database}"',
    ]
    return "\n".join([header, *(f"    {line}" if line else "" for line in body), ""])


def _parameter(name: str, annotated: bool, has_chromadb: bool) -> str:
    annotation, default = _PARAMETERS[name]
    if annotated and (has_chromadb or "chromadb" not in annotation):
        return f"{name}: {annotation} = {default}"
    return f"{name}={default}"
