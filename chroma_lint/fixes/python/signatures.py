"""How a site's constructor takes its database and its directory."""

from __future__ import annotations

from dataclasses import dataclass

from chroma_lint.chroma import recipes
from chroma_lint.chroma.construction import constructors_for
from chroma_lint.engine import ir
from chroma_lint.fixes.document import NoFix
from chroma_lint.project.tree import Project
from chroma_lint.python.syntax.read import read
from chroma_lint.results import SiteReport

_OWN_CLASS = "ChromaClient"


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[str, ...] = ()
    database: str | None = None
    package: str = ""
    """Empty for a class that only its name shows to be a client."""
    directory: str | None = None
    default_directory: str | None = None

    @property
    def has_plain_default(self) -> bool:
        """Whether passing `default_database` is the same as passing nothing, in every release."""
        return self.package == "chromadb" and self.name != "CloudClient"


def signature_of(project: Project, site: SiteReport) -> Signature:
    package, name = site.constructor.partition(".")[0], site.constructor.rpartition(".")[2]
    constructor = constructors_for(project.settings.constructors, "python").get(site.constructor)
    if name == _OWN_CLASS and not (constructor and constructor.parameters):
        return Signature(name, _own_parameters(project), "database")
    if constructor is None:
        raise NoFix(f"{site.constructor} has no argument for a directory or a database that --fix knows")
    database = constructor.database if recipes.takes_database(constructor) else None
    directory = recipes.directory_parameter(constructor)
    default = next((rule.default for rule in constructor.stores if directory and rule.at == directory), None)
    return Signature(name, constructor.parameters, database, package, directory, default)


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
