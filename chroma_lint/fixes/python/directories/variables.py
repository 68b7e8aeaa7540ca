"""The suite sets a variable to a temp directory. If the code reads none, it is made to."""

from __future__ import annotations

import re

import libcst as cst

from chroma_lint.chroma.recipes import TEST_DIRECTORY_VARIABLE
from chroma_lint.fixes.conventions import numbered, texts_of
from chroma_lint.fixes.document import Document
from chroma_lint.fixes.edits import Define, Edit, Import, Redirect, Replace
from chroma_lint.fixes.python.calls import arguments_of, call_at, keyword, with_argument
from chroma_lint.fixes.python.directories.leaks import literal_of, set_up_for, whole_path
from chroma_lint.fixes.python.signatures import signature_of
from chroma_lint.fixes.python.temp_values import unused_name
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding, Leak
from chroma_lint.rules.leaks import is_spelling_of

_READ_OF_VARIABLE = re.compile(rf"""getenv\(\s*["']({TEST_DIRECTORY_VARIABLE}\w*)["'],\s*([^)]*)""")
_STRING = re.compile(r"""["']([^"']+)["']""")


def set_variable(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The code already reads the directory from a variable."""
    source = leak.store_source
    if source is None or not source.variable:
        return []
    if source.place.path.endswith(".py"):
        found = literal_of(workspace, leak)
        if found is None or source.variable in found[0].code(whole_path(*found)):
            return []  # The variable names a directory further up.
    return _redirect_variable(workspace, finding, leak, source.variable)


def read_variable_at_source(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """Where the directory is written down, so that tests which pass their own keep it, and other uses follow."""
    found = literal_of(workspace, leak)
    if found is None:
        return []
    document, whole = found[0], whole_path(*found)
    is_default = any(isinstance(node, cst.Param) for node in document.around(whole)) or (
        document.function_around(whole) is None
        and any(isinstance(node, cst.ClassDef) for node in document.around(whole))
    )
    if is_default and whole is found[1]:  # Linters dislike a call in a default.
        name, constant = _variable_for(workspace, leak), unused_name(document, "CHROMA_DIR", leak.destination.store)
        definition = Define(document.path, f'{constant} = os.getenv("{name}", {document.code(whole)})')
        edits: list[Edit] = [Import(document.path, "os"), definition, Replace(document.path, whole, cst.Name(constant))]
        return [*edits, *_redirect_variable(workspace, finding, leak, name)]
    if not isinstance(whole, cst.BinaryOperation):
        return _read_variable(workspace, finding, leak, document, whole)
    return _read_variable(workspace, finding, leak, document, whole, "Path({})") if document.count("Path") else []


def read_variable_at_site(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    site = workspace.site_of(finding)
    signature = signature_of(workspace.project, site)
    if not signature.directory or {each.store for each in site.worlds["flagged"] if each.kind != "mock"} != {
        leak.destination.store
    }:
        return []
    document = workspace.document(finding.place.path)
    call = call_at(document, finding.place, signature.name)
    arguments = dict(arguments_of(call, signature.parameters))
    if signature.directory in arguments:
        return _read_variable(workspace, finding, leak, document, arguments[signature.directory])
    if not signature.default_directory or {"", "*", "**"}.intersection(arguments):
        return []
    name = _variable_for(workspace, leak)
    value = document.expression(f'os.getenv("{name}", "{signature.default_directory}")')
    argument = with_argument(document, call, keyword(signature.directory, value))
    return [Import(document.path, "os"), argument, *_redirect_variable(workspace, finding, leak, name)]


def _read_variable(
    workspace: Workspace, finding: Finding, leak: Leak, document: Document, old: cst.BaseExpression, form: str = "{}"
) -> list[Edit]:
    name = _variable_for(workspace, leak)
    new = Replace(document.path, old, document.expression(form.format(f'os.getenv("{name}", OLD)'), OLD=old))
    return [Import(document.path, "os"), new, *_redirect_variable(workspace, finding, leak, name)]


def _variable_for(workspace: Workspace, leak: Leak) -> str:
    """One for each directory: the one that an earlier fix gave it, or else a new one."""
    names, taken = numbered(TEST_DIRECTORY_VARIABLE), set()
    for code in texts_of(workspace.project, (".py",)):
        for name, rest in _READ_OF_VARIABLE.findall(code):
            taken.add(name)
            if any(is_spelling_of(text, leak.destination.store) for text in _STRING.findall(rest)[-1:]):
                return str(name)
    directories = sorted({each.destination.store for each in workspace.leaks if each.destination.kind == "directory"})
    return dict(zip(directories, (name for name in names if name not in taken), strict=False))[leak.destination.store]


def _redirect_variable(workspace: Workspace, finding: Finding, leak: Leak, name: str) -> list[Edit]:
    set_up = set_up_for(finding, leak)
    is_set = name.startswith(TEST_DIRECTORY_VARIABLE) and re.search(
        rf"\b{name}.\] =".encode(), workspace.content(set_up)
    )
    redirect = Redirect(set_up, leak.destination.store, name)
    return [] if is_set else [Import(set_up, "os"), Import(set_up, "tempfile"), redirect]
