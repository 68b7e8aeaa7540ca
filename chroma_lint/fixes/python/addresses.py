"""How a suite can reach a client's store without importing the client's module, which may connect at once."""

from __future__ import annotations

import libcst as cst

from chroma_lint.chroma import recipes
from chroma_lint.fixes.document import Document, NoFix, nodes_in
from chroma_lint.fixes.python.calls import arguments_of, call_at, called_name
from chroma_lint.fixes.python.signatures import signature_of
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Destination, Finding

_SERVER_DEFAULTS = {"host": '"localhost"', "port": "8000"}
_SERVER_ARGUMENTS = ("host", "port", "ssl", "headers")
_EVERYWHERE = ("os", "int", "str", "True", "False", "None")
_MAX_STEPS = 5


def admin_client_for(workspace: Workspace, finding: Finding, destination: Destination) -> tuple[str | None, str]:
    """The code for an admin client, if there is any, and what the user has to know about it."""
    try:
        signature = signature_of(workspace.project, workspace.site_of(finding))
    except NoFix:  # The flag can be set all the same.
        return None, ""
    if signature.name == "CloudClient" or destination.store.startswith("api.trychroma.com") or not signature.package:
        return None, ""
    document = workspace.document(finding.place.path)
    arguments = dict(arguments_of(call_at(document, finding.place, signature.name), signature.parameters))
    settings = _chroma_settings(document, arguments.get("settings") or arguments.get("client_settings"))
    copied = {name: _standalone(document, arguments[name]) for name in _SERVER_ARGUMENTS if name in arguments}
    known = {name: code for name, code in copied.items() if code is not None}
    is_whole = known == copied and not {"", "*", "**"}.intersection(arguments) and "host" in signature.parameters
    if destination.kind == "server" and is_whole and not document.count("load_dotenv"):
        return recipes.admin_client(_SERVER_DEFAULTS | known, settings), ""
    if destination.kind == "memory" and signature.has_plain_default and not arguments.keys() - {"tenant", "database"}:
        return recipes.admin_client({}), ""
    if (address := recipes.address_of(destination)) is None:
        return None, ""
    if destination.kind == "directory":
        return recipes.admin_client(address), ""
    extras = {name: code for name, code in known.items() if name not in address}
    sources = (leak.store_source for leak in finding.leaks if leak.destination.store == destination.store)
    variable = next((source.variable for source in sources if source and source.variable), "")
    changes = f"If {variable} names another server" if variable else "If the tests use another server"
    doubt = f"The suite creates its database on {destination.store}. {changes}, change the address there too."
    return recipes.admin_client(address | extras, settings), doubt if variable or known != copied else ""


def _chroma_settings(document: Document, given: cst.BaseExpression | None) -> dict[str, str]:
    """Those that bear on the connection, such as its credentials."""
    call = _value_of(document, given) if isinstance(given, cst.Name) else given
    if not isinstance(call, cst.Call) or called_name(call) != "Settings":
        return {}
    fields = ((name, _standalone(document, value)) for name, value in arguments_of(call, ()))
    return {name: code for name, code in fields if code and name.startswith(("chroma_", "anonymized_"))}


def _standalone(document: Document, value: cst.BaseExpression, steps: int = _MAX_STEPS) -> str | None:
    """The expression with its constants put in, if it then needs nothing but `os`."""
    parts = {}
    for node in nodes_in(value):
        parent = document.parents[node]
        is_label = getattr(parent, "attr", None) is node or getattr(parent, "keyword", None) is node
        if isinstance(node, cst.Name) and not is_label and node.value not in _EVERYWHERE:
            bound = _value_of(document, node) if steps else None
            if bound is None or (code := _standalone(document, bound, steps - 1)) is None:
                return None
            is_operation = isinstance(bound, (cst.BinaryOperation, cst.BooleanOperation, cst.IfExp, cst.Comparison))
            parts[node] = cst.parse_expression(f"({code})" if is_operation and node is not value else code)

    class Filler(cst.CSTTransformer):
        def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
            return parts.get(original_node, updated_node)

    filled = value.visit(Filler())
    code = document.code(filled) if isinstance(filled, cst.CSTNode) else "\n"
    return None if "\n" in code else code


def _value_of(document: Document, name: cst.Name) -> cst.BaseExpression | None:
    """If the file binds the name once, by a plain assignment."""
    bindings = []
    for node in (each for each in document.parents if isinstance(each, cst.Name) and each.value == name.value):
        parent = document.parents[node]
        if isinstance(parent, cst.AssignTarget):
            bindings.append(cst.ensure_type(document.parents[parent], cst.Assign).value)
        elif isinstance(parent, cst.AnnAssign) and parent.target is node and parent.value:
            bindings.append(parent.value)
        elif isinstance(parent, (cst.Param, cst.ImportAlias, cst.AsName)) or getattr(parent, "target", None) is node:
            return None
    return bindings[0] if len(bindings) == 1 else None
