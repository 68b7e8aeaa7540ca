"""Cures for a client on a real directory: the tests get a temp directory, which needs no database to be created."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Iterator

import libcst as cst

from chroma_lint.chroma.recipes import TEST_DIRECTORY_VARIABLE
from chroma_lint.fixes import top_level
from chroma_lint.fixes.conventions import numbered, texts_of
from chroma_lint.fixes.document import Document, nodes_in
from chroma_lint.fixes.edits import Define, Edit, Import, Proposal, Redirect, Replace
from chroma_lint.fixes.python.calls import arguments_of, call_at, called_name, keyword, with_argument
from chroma_lint.fixes.python.signatures import signature_of
from chroma_lint.fixes.python.temp_values import temp_directory_for, unused_name
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding, Leak
from chroma_lint.rules.leaks import is_spelling_of

_TAKE_A_PATH = ("Path", "abspath", "exists", "isdir", "listdir", "makedirs", "rmtree")
_READ_OF_VARIABLE = re.compile(rf"""getenv\(\s*["']({TEST_DIRECTORY_VARIABLE}\w*)["'],\s*([^)]*)""")
_STRING = re.compile(r"""["']([^"']+)["']""")
LeakCure = Callable[[Workspace, Finding, Leak], list[Edit]]


def for_each_leak(cure: LeakCure) -> Callable[[Workspace, Finding], Proposal]:
    def propose(workspace: Workspace, finding: Finding) -> Proposal:
        if workspace.project.settings.require_namespace:
            return Proposal(())
        leaks = (leak for leak in finding.leaks if leak.destination.kind == "directory" and _set_up(finding, leak))
        cured = {leak: edits for leak in leaks if (edits := cure(workspace, finding, leak))}
        return Proposal(tuple(edit for edits in cured.values() for edit in edits), tuple(cured))

    return propose


def replace_in_test(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The test names the directory."""
    found = _literal(workspace, leak)
    if found is None or not (leak.store_source and leak.store_source.is_tests) or _is_shared(workspace, leak):
        return []
    document, literal = found
    strings = (node for node in nodes_in(document.module) if isinstance(node, cst.SimpleString))
    uses = [node for node in strings if _names_the_same(document, node, literal)]
    temp = temp_directory_for(document, uses, leak.destination.store)
    edits = list(temp.edits)
    for node in uses:
        whole, call = _whole_path(document, node), _call_taking(document, node)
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


def set_variable(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The code already reads the directory from a variable."""
    source = leak.store_source
    if source is None or not source.variable:
        return []
    if source.place.path.endswith(".py"):
        found = _literal(workspace, leak)
        if found is None or source.variable in found[0].code(_whole_path(*found)):
            return []  # The variable names a directory further up.
    return _redirect_variable(workspace, finding, leak, source.variable)


def pass_from_test(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The directory is the default of a parameter, or of a key in one, and the test leaves it out."""
    found = _literal(workspace, leak)
    if found is None or leak.test is None or not leak.test.is_tests or _is_shared(workspace, leak):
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


def override_constant(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The directory is a constant in a module that the conftest can import without any effect."""
    found, set_up = _literal(workspace, leak), _set_up(finding, leak)
    if found is None or leak.test is None or posixpath.basename(set_up) != "conftest.py":
        return []
    document, literal = found
    assignment = document.parents[literal]
    if not isinstance(assignment, (cst.Assign, cst.AnnAssign)) or list(document.around(assignment))[1:-1]:
        return []
    target = assignment.targets[0].target if isinstance(assignment, cst.Assign) else assignment.target
    root, files = _module_and_packages(workspace, document.path)
    module = document.path[len(root) :].strip("/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    conftest, test = workspace.document(set_up), leak.test.place.path
    is_importable = root in (posixpath.dirname(set_up), "", "src") or root != posixpath.dirname(test)
    if (
        not isinstance(target, cst.Name)
        or not is_importable
        or module not in _imported_modules(workspace, leak)
        or any(b"sys.path" in workspace.content(path) for path in (set_up, test))
        or (conftest.count(module.partition(".")[0]) and not top_level.imports(conftest.module.body, module))
        or not all(_is_inert(workspace.document(path)) for path in files)
    ):
        return []
    return [Import(set_up, "tempfile"), Redirect(set_up, leak.destination.store, target.value, module)]


def pass_at_site(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The test builds the client itself."""
    signature = signature_of(workspace.project, workspace.site_of(finding))
    if not leak.site.is_tests or not signature.directory or _is_shared(workspace, leak):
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


def read_variable_at_source(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """Where the directory is written down, so that tests which pass their own keep it, and other uses follow."""
    found = _literal(workspace, leak)
    if found is None:
        return []
    document, whole = found[0], _whole_path(*found)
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
    set_up = _set_up(finding, leak)
    is_set = name.startswith(TEST_DIRECTORY_VARIABLE) and re.search(
        rf"\b{name}.\] =".encode(), workspace.content(set_up)
    )
    redirect = Redirect(set_up, leak.destination.store, name)
    return [] if is_set else [Import(set_up, "os"), Import(set_up, "tempfile"), redirect]


def _set_up(finding: Finding, leak: Leak) -> str:
    """The file that sets the leak's test up, if a fix may edit that."""
    test = leak.test.place.path if leak.test else ""
    path = next((start.set_up or "" for start in finding.starts if test in start.tests), "")
    return path if path.endswith(".py") and leak.test and (path != test or leak.test.is_tests) else ""


def _is_shared(workspace: Workspace, leak: Leak) -> bool:
    """Whether the tests also get to the directory by another way, and may expect to meet their data there."""

    def written_in(each: Leak) -> tuple[str, int]:
        spot = each.store_source or each.site
        return spot.place.path, 0 if spot.is_tests else spot.place.line

    same = [each for each in workspace.leaks if each.destination.store == leak.destination.store]
    others = (each for each in same if written_in(each) != written_in(leak) or each.site != leak.site)
    if leak.store_source and leak.store_source.is_tests:
        others = (each for each in same if not (each.store_source or each.site).is_tests)
    return any(others)


def _literal(workspace: Workspace, leak: Leak) -> tuple[Document, cst.SimpleString] | None:
    """The string that names the store's own directory. One that names a directory above it moves other data too."""
    source = leak.store_source
    if source is None or not source.place.path.endswith(".py"):
        return None
    document = workspace.document(source.place.path)
    for literal in sorted(document.nodes_on(source.place.line, cst.SimpleString), key=document.parsed.place):
        value = literal.evaluated_value
        is_whole = not isinstance(document.parents[literal], (cst.ConcatenatedString, cst.FormattedStringExpression))
        if isinstance(value, str) and value and is_whole and is_spelling_of(value, leak.destination.store):
            return document, literal
    return None


def _whole_path(document: Document, literal: cst.SimpleString) -> cst.BaseExpression:
    """The `/` or the `join()` that the string ends, or else the string."""
    parent, call = document.parents[literal], _call_taking(document, literal)
    if isinstance(parent, cst.BinaryOperation) and isinstance(parent.operator, cst.Divide) and parent.right is literal:
        return parent
    return call if call and called_name(call) == "join" and call.args[1:] else literal


def _call_taking(document: Document, node: cst.CSTNode) -> cst.Call | None:
    call = document.parents.get(argument) if isinstance(argument := document.parents[node], cst.Arg) else None
    return call if isinstance(call, cst.Call) else None


def _names_the_same(document: Document, node: cst.SimpleString, literal: cst.SimpleString) -> bool:
    """An equal string may as well be a key, or the name of a collection."""
    if node.evaluated_value != literal.evaluated_value:
        return False
    call, model = _call_taking(document, node), _call_taking(document, literal)
    if call is None or node is literal:
        return node is literal
    return called_name(call) in _TAKE_A_PATH or (model is not None and call.func.deep_equals(model.func))


def _parameter_behind(document: Document, literal: cst.SimpleString) -> tuple[str, str] | None:
    """For `path="db"`, `path or "db"` and `options.get("path", "db")`: the parameter, and the key in it."""
    parent, call = document.parents[literal], _call_taking(document, literal)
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


def _module_and_packages(workspace: Workspace, path: str) -> tuple[str, list[str]]:
    """The directory from which a file is imported, and the files that this runs."""
    files, root = [path], posixpath.dirname(path)
    while root and workspace.exists(f"{root}/__init__.py"):
        files.append(f"{root}/__init__.py")
        root = posixpath.dirname(root)
    return root, files


def _imported_modules(workspace: Workspace, leak: Leak) -> Iterator[str]:
    """By the names that the files on the way use. A relative import shows nothing about those."""
    for path in {step.place.path for step in leak.trace if step.place.path.endswith(".py")}:
        document = workspace.document(path)
        for node in nodes_in(document.module):
            if isinstance(node, cst.Import):
                yield from (alias.evaluated_name for alias in node.names)
            elif isinstance(node, cst.ImportFrom) and node.module and not node.relative:
                yield (module := document.code(node.module))
                aliases = () if isinstance(node.names, cst.ImportStar) else node.names
                yield from (f"{module}.{alias.evaluated_name}" for alias in aliases)


def _is_inert(document: Document) -> bool:
    """Whether an earlier import changes nothing: it needs no other module of the project, and reads no variable."""
    lines = (node for node in nodes_in(document.module) if isinstance(node, cst.SimpleStatementLine))
    imported = {package for line in lines for package in top_level.packages(line)}
    return imported <= sys.stdlib_module_names - {"os", "sys"} and not document.count("open")
