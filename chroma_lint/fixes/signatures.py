"""How a site's constructor takes its database, and how that database can be created."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from chroma_lint.chroma.construction import constructors_for
from chroma_lint.engine import ir
from chroma_lint.fixes.document import NoFix
from chroma_lint.fixes.support_code import BY_SETTINGS, IN_DIRECTORY, IN_MEMORY, ON_SERVER, Creator
from chroma_lint.project.constructors import Constructor
from chroma_lint.project.tree import Project
from chroma_lint.python.syntax.read import read
from chroma_lint.results import SiteReport

_CREATORS = {
    "HttpClient": ON_SERVER,
    "AsyncHttpClient": ON_SERVER,
    "PersistentClient": IN_DIRECTORY,
    "EphemeralClient": IN_MEMORY,
    "Client": BY_SETTINGS,
    "ClientCreator": BY_SETTINGS,
}
_LANGCHAIN_NAMES = {"path": "persist_directory", "settings": "client_settings"}
_OWN_CLASS = "ChromaClient"
HAND_OVER = "build a client in a test database and hand it over"


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[str, ...]
    database: str
    package: str = ""
    """Empty if the fix can't tell which store the constructor opens."""
    directory: str = ""
    """For a constructor that takes no database, the parameter that holds its directory."""

    @property
    def has_plain_default(self) -> bool:
        """Whether passing `default_database` is the same as passing nothing, in every release."""
        return self.package == "chromadb" and self.name != "CloudClient"

    def creator(self, passed: Collection[str]) -> tuple[Creator, dict[str, str]] | None:
        """The function that creates the database, and its name for each of the constructor's parameters."""
        if self.package == "chromadb" and self.name in _CREATORS:
            creator = _CREATORS[self.name]
            return creator, {name: name for name in (*creator.parameters, "**")}
        if self.package == "langchain_chroma" and "**" not in passed and {"persist_directory", "host"} & set(passed):
            creator = IN_DIRECTORY if "persist_directory" in passed else ON_SERVER
            return creator, {_LANGCHAIN_NAMES.get(name, name): name for name in creator.parameters}
        return None


def signature_of(project: Project, site: SiteReport) -> Signature:
    package, name = site.constructor.partition(".")[0], site.constructor.rpartition(".")[2]
    constructor = constructors_for(project.settings.constructors, "python").get(site.constructor)
    if name == _OWN_CLASS and not (constructor and constructor.parameters):
        return Signature(name, _own_parameters(project), "database")
    if (
        constructor is None
        or constructor.database is None
        or all(each.ignores_namespace for each in constructor.stores)
    ):
        directory = _directory_parameter(constructor, site) if constructor else None
        if constructor and directory:
            return Signature(name, constructor.parameters, "", directory=directory)
        raise NoFix(f"{site.constructor} takes no database; {HAND_OVER}")
    if not constructor.database.isidentifier():
        raise NoFix(f"{site.constructor} takes its database inside another argument, as {constructor.database}")
    if package != "chromadb" and any(each.kind == "memory" for each in site.worlds["flagged"]):
        package = ""  # the store depends on the arguments' values
    return Signature(name, constructor.parameters, constructor.database, package)


def _directory_parameter(constructor: Constructor, site: SiteReport) -> str | None:
    """None if some test gives the client another store, which it may count on."""
    if any(each.kind not in ("directory", "mock") for each in site.worlds["flagged"]):
        return None
    places = (rule.at for rule in constructor.stores if rule.kind == "directory")
    return next((at for at in places if at and at.isidentifier()), None)


def _own_parameters(project: Project) -> tuple[str, ...]:
    """The positional parameters of the project's own class. Of a vendor's, the first is taken to be the host."""
    for path in project.files:
        if path.endswith(".py") and f"class {_OWN_CLASS}".encode() in (data := project.read(path)):
            cls = _definition(read(data, path).body.statements(), _OWN_CLASS)
            initialiser = _definition(cls.body, "__init__") if isinstance(cls, ir.Class) else None
            if isinstance(initialiser, ir.Function):
                if not any(each.name == "database" or each.kind == "**" for each in initialiser.parameters):
                    raise NoFix(f"{_OWN_CLASS} in {path} has no `database` parameter")
                return tuple(each.name for each in initialiser.parameters[1:] if each.kind in ("positional", "either"))
    return ("host",)


def _definition(statements: ir.Statements, name: str) -> ir.Expression | None:
    for statement in statements:
        if isinstance(statement, ir.Assign) and isinstance(statement.target, ir.Name) and statement.target.name == name:
            value = statement.value
            while isinstance(value, ir.Decorate):
                value = value.target
            return value
    return None
