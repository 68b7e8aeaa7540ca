"""The cure for CHR005: every way of starting the tests sets the flag."""

from __future__ import annotations

import posixpath
import re

from tree_sitter import Node

from chroma_lint.chroma import recipes
from chroma_lint.chroma.names import DEFAULT_DATABASE
from chroma_lint.fixes.document import NoFix
from chroma_lint.fixes.edits import Edit, Proposal, Splice, Write
from chroma_lint.fixes.javascript.script import Script, nodes_in
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.javascript.semantics.resolution.manifests import table_at
from chroma_lint.javascript.syntax.parsing import field, parse, parts
from chroma_lint.project.data_files import read_jsonc
from chroma_lint.results import Finding, SuiteStart
from chroma_lint.rules.remedies import SCRIPT_SUFFIXES, new_config

_COMMENT = "// Keep the tests away from the real Chroma data."
_SET_UP_LISTS = {"jest": "setupFiles", "mocha": "require"}
_SET_UP_FILE = "set-test-mode"


def set_flag(workspace: Workspace, finding: Finding) -> Proposal:
    reached = workspace.site_of(finding).worlds["flagged"]
    names = sorted({each.database for each in reached if each.kind == "server"} - {DEFAULT_DATABASE})
    is_created = not names or workspace.spells("createDatabase", SCRIPT_SUFFIXES)
    note = f"Chroma never creates a database by itself. Make sure that the server has {' and '.join(map(repr, names))}."
    edits = flag_edits(workspace, finding, even_if_named=True)
    return Proposal(tuple(edits), finding.leaks, () if is_created else (note,))


def flag_edits(workspace: Workspace, finding: Finding, *, even_if_named: bool = False) -> list[Edit]:
    """Also for the configurations that only a script names: no verdict depends on those, but people run them."""
    flag, edits = workspace.conventions.flag, list[Edit]()
    leaking = {leak.test.place.path for leak in finding.leaks if leak.test}
    for start in finding.starts:
        is_named = start.set_up is not None and flag.encode() in workspace.content(start.set_up)
        is_named = is_named and posixpath.basename(start.set_up or "") != "package.json"
        if not is_named or (even_if_named and start.is_plain and leaking.intersection(start.tests)):
            edits += _in_configuration(workspace, start) or _in_each_test(workspace, start)
    return edits


def _setting(workspace: Workspace) -> str:
    conventions = workspace.conventions
    return f"{_COMMENT}\n{recipes.set_variable('javascript', conventions.flag, recipes.quoted(conventions.word))}"


def _in_configuration(workspace: Workspace, start: SuiteStart) -> list[Edit]:
    """A runner's workers inherit the variables that its configuration sets."""
    path = start.set_up
    if path is None:
        return _new_configuration(workspace, start)
    if path.endswith(".json") and start.runner in _SET_UP_LISTS:
        return _in_json(workspace, start, path)
    if not path.endswith(SCRIPT_SUFFIXES):
        return []
    script = Script(workspace, path)
    if posixpath.basename(path).startswith("vite."):  # It configures production's build and server too.
        return _in_test_options(workspace, script)
    return [script.after_imports(script.styled(_setting(workspace)), gap="\n")]


def _new_configuration(workspace: Workspace, start: SuiteStart) -> list[Edit]:
    path, model = new_config(start), Script(workspace, start.tests[0])
    vite = (posixpath.join(start.directory, f"vite.config{suffix}") for suffix in SCRIPT_SUFFIXES)
    would_be_ignored = "react-scripts" in str(model.manifest)
    if path is None or would_be_ignored or (start.runner == "vitest" and any(map(workspace.exists, vite))):
        return []
    export = "module.exports = {};" if path.endswith(".cjs") else "export default {};"
    return (
        [] if workspace.exists(path) else [Write(path, model.styled(f"{_setting(workspace)}\n\n{export}\n").encode())]
    )


def _in_test_options(workspace: Workspace, script: Script) -> list[Edit]:
    entry = script.styled(f'{workspace.conventions.flag}: "{workspace.conventions.word}"')
    for options in script.nodes("object"):
        if (test := _value_at(options, "test")) is not None and test.type == "object":
            variables = _value_at(test, "env")
            if variables is None:
                return [_prepend(script.path, script.source.data, test, script.styled(f"env: {{ {entry} }}"))]
            return [_prepend(script.path, script.source.data, variables, entry)] if variables.type == "object" else []
    return []


def _in_json(workspace: Workspace, start: SuiteStart, path: str) -> list[Edit]:
    key, data = _SET_UP_LISTS[start.runner], workspace.content(path)
    keys = [start.runner] if posixpath.basename(path) == "package.json" else []
    source = parse(b"(" + data.removeprefix(b"\xef\xbb\xbf") + b"\n)", "data.js")
    options = next((node for node in nodes_in(source.root) if node.type == "object"), None)
    options = _value_at(options, keys[0]) if options and keys else options
    listed = _value_at(options, key) if options else None
    if options is None or options.type != "object" or (listed is not None and listed.type != "array"):
        return []
    directory = posixpath.dirname(path)
    file = posixpath.join(directory, f"{_SET_UP_FILE}.cjs")
    root = posixpath.join(directory, str(table_at(read_jsonc(data), *keys).get("rootDir", ".")))
    relative = posixpath.relpath(file, root if start.runner == "jest" else start.directory or ".")
    entry = recipes.quoted(f"{'<rootDir>' if start.runner == 'jest' else '.'}/{relative}")
    splice = _prepend(path, source.data, listed or options, entry if listed else f'"{key}": [{entry}]')
    setting = Script(workspace, start.tests[0]).styled(f"{_setting(workspace)}\n")
    return [Splice(path, splice.start - 1, splice.end - 1, splice.text), Write(file, setting.encode())]


def _in_each_test(workspace: Workspace, start: SuiteStart) -> list[Edit]:
    """Imports run before a module's own statements, so the flag needs a module."""
    if start.shared:
        raise NoFix(f"the flag would be set in {start.shared[0]}, which production may run too")
    tests = [Script(workspace, path) for path in start.tests]
    directory = posixpath.commonpath([posixpath.dirname(test.path) for test in tests])
    edits: list[Edit] = []
    for test in tests:
        path = posixpath.join(directory, _SET_UP_FILE + test.suffix)
        specifier = test.specifier_of(path)
        if specifier.encode() not in test.source.data:
            line = f'import "{specifier}";' if test.is_module else f'require("{specifier}");'
            edits += [test.before_imports(test.styled(line))]
            edits += [Write(path, tests[0].styled(f"{_setting(workspace)}\n").encode())] * (not workspace.exists(path))
    return edits


def _value_at(options: Node, key: str) -> Node | None:
    pairs = (entry for entry in parts(options) if entry.type == "pair")
    values = (field(pair, "value") for pair in pairs if (field(pair, "key").text or b"").strip(b"\"'") == key.encode())
    return next(values, None)


def _prepend(path: str, data: bytes, container: Node, entry: str) -> Splice:
    """A first entry for an object or an array, laid out as the next one is."""
    position = container.start_byte + 1
    space = re.compile(rb"\s*").match(data, position)
    gap = space[0].decode() if space else ""
    text = f"{gap}{entry},{'' if gap else ' '}" if parts(container) else entry
    return Splice(path, position, position, text)
