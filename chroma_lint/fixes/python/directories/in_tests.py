"""The test itself passes a temp directory."""

from __future__ import annotations

import libcst as cst

from chroma_lint.fixes.document import Document, nodes_in
from chroma_lint.fixes.edits import Edit, Import, Replace
from chroma_lint.fixes.python.calls import arguments_of, call_at, called_name, keyword, with_argument
from chroma_lint.fixes.python.directories.leaks import call_taking, is_shared, literal_of, whole_path
from chroma_lint.fixes.python.signatures import signature_of
from chroma_lint.fixes.python.temp_values import temp_directory_for
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding, Leak

_TAKE_A_PATH = ("Path", "abspath", "exists", "isdir", "listdir", "makedirs", "rmtree")


def replace_in_test(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The test names the directory."""
    found = literal_of(workspace, leak)
    if found is None or not (leak.store_source and leak.store_source.is_tests) or is_shared(workspace, leak):
        return []
    document, literal = found
    strings = (node for node in nodes_in(document.module) if isinstance(node, cst.SimpleString))
    uses = [node for node in strings if _names_the_same(document, node, literal)]
    temp = temp_directory_for(document, uses, leak.destination.store)
    edits = list(temp.edits)
    for node in uses:
        whole, call = whole_path(document, node), call_taking(document, node)
        if isinstance(whole, cst.BinaryOperation):
            start = temp.code if temp.is_path else f"pathlib.Path({temp.code})"
            edits += [] if temp.is_path else [Import(document.path, "pathlib")]
            edits.append(Replace(document.path, whole.left, document.expression(start)))
        elif isinstance(whole, cst.Call):
            joined = whole.with_changes(args=[cst.Arg(document.expression(temp.code)), whole.args[-1]])
            edits.append(Replace(document.path, whole, joined))
        else:
            code = temp.code if call and called_name(call) in (*_TAKE_A_PATH, "str") else temp.as_string
            edits.append(Replace(document.path, node, document.expression(code)))
    return edits


def pass_from_test(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The directory is the default of a parameter, or of a key in one, and the test leaves it out."""
    found = literal_of(workspace, leak)
    if found is None or leak.test is None or not leak.test.is_tests or is_shared(workspace, leak):
        return []
    if (way_in := _parameter_behind(*found)) is None:
        return []
    name, key = way_in
    document = workspace.document(leak.test.place.path)
    for step, inner in reversed(list(zip(leak.trace, leak.trace[1:], strict=False))):
        if step.place.path != document.path or not inner.place.path.endswith(".py"):
            continue
        parameters = _parameters_around(workspace.document(inner.place.path), inner.place.line)
        call = call_at(document, step.place)
        if name in parameters and _leaves_out(call, parameters, name):
            alike = (node for node in nodes_in(document.module) if isinstance(node, cst.Call))
            calls = [each for each in alike if each.func.deep_equals(call.func) and _leaves_out(each, parameters, name)]
            temp = temp_directory_for(document, calls, leak.destination.store)
            value = document.expression(f'{{"{key}": {temp.as_string}}}' if key else temp.as_string)
            return [*temp.edits, *(with_argument(document, each, keyword(name, value)) for each in calls)]
    return []


def pass_at_site(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The test builds the client itself."""
    signature = signature_of(workspace.project, workspace.site_of(finding))
    if not leak.site.is_tests or not signature.directory or is_shared(workspace, leak):
        return []
    document = workspace.document(finding.place.path)
    call = call_at(document, finding.place, signature.name)
    arguments = dict(arguments_of(call, signature.parameters))
    temp = temp_directory_for(document, [call], leak.destination.store)
    value = document.expression(temp.as_string)
    if signature.directory in arguments:
        return [*temp.edits, Replace(document.path, arguments[signature.directory], value)]
    if {"", "*", "**"}.intersection(arguments):
        return []
    return [*temp.edits, with_argument(document, call, keyword(signature.directory, value))]


def _names_the_same(document: Document, node: cst.SimpleString, literal: cst.SimpleString) -> bool:
    """An equal string may as well be a key, or the name of a collection."""
    if node.evaluated_value != literal.evaluated_value:
        return False
    call, model = call_taking(document, node), call_taking(document, literal)
    if call is None or node is literal:
        return node is literal
    return called_name(call) in _TAKE_A_PATH or (model is not None and call.func.deep_equals(model.func))


def _parameter_behind(document: Document, literal: cst.SimpleString) -> tuple[str, str] | None:
    """For `path="db"`, `path or "db"` and `options.get("path", "db")`: the parameter, and the key in it."""
    parent, call = document.parents[literal], call_taking(document, literal)
    if isinstance(parent, cst.Param):
        return parent.name.value, ""
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.left, cst.Name):
        return parent.left.value, ""
    if call and called_name(call) == "get" and isinstance(call.func, cst.Attribute):
        holder, key = call.func.value, call.args[0].value
        if isinstance(holder, cst.Name) and isinstance(key, cst.SimpleString):
            return holder.value, str(key.evaluated_value)
    return None


def _parameters_around(document: Document, line: int) -> list[str]:
    functions = (document.function_around(node) for node in document.nodes_on(line, cst.Call))
    function = next(filter(None, functions), None)
    parameters = (*function.params.params, *function.params.kwonly_params) if function else ()
    return [each.name.value for each in parameters if each.name.value not in ("self", "cls")]


def _leaves_out(call: cst.Call, parameters: list[str], name: str) -> bool:
    return {name, "", "*", "**"}.isdisjoint(dict(arguments_of(call, parameters)))
