"""The cure for CHR001: the client is opened through a function that picks the test database, and creates it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from tree_sitter import Node

from chroma_lint.chroma.names import is_test_name
from chroma_lint.fixes.document import NoFix
from chroma_lint.fixes.edits import Edit, Proposal, Splice, Write
from chroma_lint.fixes.javascript.flag import flag_edits
from chroma_lint.fixes.javascript.helper import Helper
from chroma_lint.fixes.javascript.script import Script, nodes_in
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.javascript.semantics.resolution.manifests import table_at, texts
from chroma_lint.javascript.syntax.parsing import field, line_of, parts
from chroma_lint.results import Finding

_CLIENT = "chromadb.ChromaClient"


def give_test_database(workspace: Workspace, finding: Finding) -> Proposal:
    if (constructor := workspace.site_of(finding).constructor) != _CLIENT:
        raise NoFix(f"only chromadb's ChromaClient has a fix, not {constructor}; if that takes one, hand it over")
    script = Script(workspace, finding.place.path)
    in_tests = finding.leaks[0].site.is_tests
    name = "inTestDatabase" if in_tests else "withTestDatabase"
    edits: list[Edit] = [_wrap(script, _call_of(script, finding), name)]
    notes = list(workspace.notes_on_mocks(finding))
    if not any(
        script.text(node) == name for node in script.nodes("identifier", "shorthand_property_identifier_pattern")
    ):
        path, creation = _helper_for(workspace, finding, name)
        specifier = script.specifier_of(path)
        line = f'import {{ {name} }} from "{specifier}";'
        line = line if script.is_module else f'const {{ {name} }} = require("{specifier}");'
        edits += [script.after_imports(script.aligned(script.styled(line))), *creation]
        published = texts(script.manifest.get("files"))
        if published and not in_tests and posixpath.dirname(path) == script.package:
            notes.append(f"Add {posixpath.basename(path)} to `files` in package.json, or the package will lack it.")
    return Proposal((*edits, *([] if in_tests else flag_edits(workspace, finding))), finding.leaks, tuple(notes))


def _call_of(script: Script, finding: Finding) -> Node:
    for node in script.nodes("new_expression"):
        if (line_of(node), script.source.column(node)) == finding.place[1:]:
            return node
    raise NoFix("the client isn't built by a `new` that is written here")


def _options_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return parts(arguments) if arguments else []


def _wrap(script: Script, call: Node, name: str) -> Splice:
    constructor, given = field(call, "constructor"), _options_of(call)
    if given[1:] or any(node.type == "spread_element" for node in given):
        raise NoFix("the client gets more than one object of options")
    if any(node.type in ("await_expression", "yield_expression") for node in nodes_in(constructor)):
        raise NoFix("the class is awaited inside the call; give it a name first")
    options = script.text(field(call, "arguments"))[1:-1] if given else "{}"
    if given and script.source.data[given[0].end_byte : call.end_byte].strip() != b")":
        options = script.text(given[0])  # without a comma or a comment at its end
    opener = f"(options) => new {script.text(constructor)}(options)"
    return Splice(script.path, call.start_byte, call.end_byte, f"{name}({options.rstrip()}, {opener})")


def _helper_for(workspace: Workspace, finding: Finding, name: str) -> tuple[str, list[Edit]]:
    """Clients that lie under one directory of a package share a helper, which is then deployed with them."""
    clients = [each for each in workspace.snapshot.findings if each.code == "CHR001" and each.leaks]
    scripts = {each: Script(workspace, each.place.path) for each in clients if _is_client(workspace, each)}
    group = {
        each: script for each, script in scripts.items() if _kind(each, script) == _kind(finding, scripts[finding])
    }
    first = min(group.values(), key=lambda script: script.path)
    directory = posixpath.commonpath([posixpath.dirname(script.path) for script in group.values()])
    path = posixpath.join(directory, name + first.suffix)
    if workspace.exists(path):
        if f"function {name}(".encode() not in workspace.content(path):
            raise NoFix(f"the fix needs a new file, and {path} is taken")
        return path, []
    reached = (each for client in group for each in workspace.site_of(client).worlds["flagged"])
    helper = Helper(
        name,
        workspace.test_database,
        "" if finding.leaks[0].site.is_tests else _flag_is_off(workspace.conventions.flag, workspace.conventions.words),
        first.is_module,
        first.is_typed,
        is_before_version_3=_is_before_version_3(first),
        may_get_a_url=any(_may_get_a_url(script, _call_of(script, each)) for each, script in group.items()),
        spares_other_databases=any(is_test_name(each.database) for each in reached),
    )
    return path, [Write(path, first.styled(helper.code()).encode())]


def _is_client(workspace: Workspace, finding: Finding) -> bool:
    return not finding.place.path.endswith(".py") and workspace.site_of(finding).constructor == _CLIENT


def _kind(finding: Finding, script: Script) -> tuple[object, ...]:
    top = posixpath.dirname(script.path)[len(script.package) :].strip("/").partition("/")[0]
    return script.package, top, script.suffix, script.is_module, finding.leaks[0].site.is_tests


def _flag_is_off(flag: str, words: Sequence[str]) -> str:
    return " && ".join(f'process.env.{flag} !== "{word}"' for word in words)


def _is_before_version_3(script: Script) -> bool:
    versions = (table_at(script.manifest, key).get("chromadb") for key in ("dependencies", "devDependencies"))
    return any(re.match(r"[~^=]?[12]\b", str(version)) for version in versions)


def _may_get_a_url(script: Script, call: Node) -> bool:
    """Version 3 still takes the older `path`."""
    return any(
        given.type != "object"
        or any(script.text(entry).startswith(("...", "path", "[", "'", '"')) for entry in parts(given))
        for given in _options_of(call)
    )
