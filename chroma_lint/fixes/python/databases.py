"""Cures that give the tests a database of their own, which their suite creates."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from chroma_lint.chroma import recipes
from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT, is_test_name
from chroma_lint.fixes import top_level
from chroma_lint.fixes.document import Document, NoFix
from chroma_lint.fixes.edits import CreateDatabase, Edit, Import, Proposal, Replace, SetVariable
from chroma_lint.fixes.python.addresses import admin_client_for
from chroma_lint.fixes.python.calls import arguments_of, call_at, enclosed, keyword, with_argument
from chroma_lint.fixes.python.signatures import signature_of
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Destination, Finding


def set_variable(workspace: Workspace, finding: Finding) -> Proposal:
    """The code already reads the database from a variable."""
    names = {leak.database_source.variable if leak.database_source else "" for leak in finding.leaks}
    if "" in names or not all(leak.test for leak in finding.leaks):
        return Proposal(())
    database = workspace.test_database
    edits = [edit for name in sorted(names) for edit in _setting(finding, name, database)]
    creation, notes = _creation(workspace, finding, database)
    return Proposal((*edits, *creation), finding.leaks, notes)


def change_argument(workspace: Workspace, finding: Finding) -> Proposal:
    conventions, site = workspace.conventions, workspace.site_of(finding)
    signature = signature_of(workspace.project, site)
    if signature.database is None:
        raise NoFix(f"{site.constructor} takes no database; build a client in a test database and hand it over")
    if not signature.database.isidentifier():
        raise NoFix(f"{site.constructor} takes its database inside another argument, as {signature.database}")
    document = workspace.document(finding.place.path)
    call = call_at(document, finding.place, signature.name)
    edits: list[Edit] = []
    condition = ""
    if not finding.leaks[0].site.is_tests:
        condition = _flag_is_on(workspace, document, finding.place.line)
        edits += [Import(document.path, "os")] if condition != conventions.flag else []
        edits += [each for each in _flag_setting(workspace, finding) if not _sets_flag(workspace, each.path)]
    reached = site.worlds["flagged"]
    spares = any(is_test_name(each.database, workspace.project.settings.test_names) for each in reached)
    edits.append(_database_argument(workspace, call, finding, condition, spares))
    creation, notes = _creation(workspace, finding, workspace.test_database)
    notes += workspace.notes_on_mocks(finding)
    return Proposal((*edits, *creation), finding.leaks, notes)


def set_flag(workspace: Workspace, finding: Finding) -> Proposal:
    edits, notes = _flag_setting(workspace, finding), list[str]()
    # With the flag on, the tests may get to another call than this one.
    sites = [site for site in workspace.snapshot.sites.values() if site.place.path == finding.place.path]
    for site in () if workspace.spells("create_database", (".py",)) else sites:
        for each in site.only_with_flag:
            if each.kind in ("directory", "server") and each.database != DEFAULT_DATABASE:
                creation, more = _creation(workspace, replace(finding, place=site.place), each.database, [each])
                edits, notes = [*edits, *creation], [*notes, *more]
    return Proposal(tuple(edits), finding.leaks, tuple(notes))


def _set_up_files(finding: Finding) -> list[str]:
    of_production = {path for start in finding.starts for path in start.shared}
    paths = [start.set_up for start in finding.starts if start.set_up and start.set_up.endswith(".py")]
    if shared := of_production.intersection(paths):
        raise NoFix(f"the tests' set-up would go in {min(shared)}, which production may run too")
    return paths


def _setting(finding: Finding, name: str, value: str) -> list[Edit]:
    return [edit for path in _set_up_files(finding) for edit in (Import(path, "os"), SetVariable(path, name, value))]


def _flag_setting(workspace: Workspace, finding: Finding) -> list[Edit]:
    return _setting(finding, workspace.conventions.flag, workspace.conventions.word)


def _sets_flag(workspace: Workspace, path: str) -> bool:
    """A first guess. If it is wrong, the next analysis shows a CHR005, which is cured in its turn."""
    near = (path, "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
    return any(workspace.conventions.flag.encode() in workspace.content(each) for each in near)


def _flag_is_on(workspace: Workspace, document: Document, line: int) -> str:
    """The module's own constant, if that is a boolean. A string would not do: production may set `false`."""
    flag, words = workspace.conventions.flag, workspace.conventions.words
    values = [
        each.value
        for each in top_level.small_statements(document.module.body)
        if isinstance(each, (cst.Assign, cst.AnnAssign))
        and cst.Name(flag).deep_equals(each.targets[0].target if isinstance(each, cst.Assign) else each.target)
        and document.parsed.line(each) < line
    ]
    if values and all(isinstance(value, cst.Comparison) for value in values):
        return flag
    if words[1:]:
        return f'os.getenv("{flag}") in ({", ".join(map(recipes.quoted, words))})'
    return recipes.flag_is_on("python", flag, words[0])


def _database_argument(
    workspace: Workspace, call: cst.Call, finding: Finding, condition: str, spares_others: bool
) -> Replace:
    """With the flag off, the call gets just what it got before. `spares_others`: some tests pass their own."""
    document, database = workspace.document(finding.place.path), workspace.test_database
    signature = signature_of(workspace.project, workspace.site_of(finding))
    pairs = arguments_of(call, signature.parameters)
    arguments, parameter, name = dict(pairs), str(signature.database), f'"{database}"'

    def either(in_tests: str, otherwise: str) -> str:
        return f"{in_tests} if {condition} else {otherwise}" if condition else in_tests

    def spread(in_tests: str, otherwise: str) -> str:
        return f"({either(in_tests, otherwise)})" if condition else in_tests

    def readable(value: cst.BaseExpression) -> cst.BaseExpression:
        """A conditional that needs several lines gets brackets."""
        line = document.lines[finding.place.line - 1]
        indent = len(line) - len(line.lstrip()) + len(document.module.default_indent)
        is_long = indent + len(f"{parameter}={document.code(value)},") > workspace.conventions.width
        return enclosed(value) if is_long else value

    if parameter in arguments:
        old = arguments[parameter]
        if spares_others and isinstance(old, (cst.Name, cst.Attribute, cst.Subscript)):
            condition = " and ".join(filter(None, [condition, f'OLD == "{DEFAULT_DATABASE}"']))
        return Replace(document.path, old, readable(document.expression(either(name, "OLD"), OLD=old)))
    if "" in arguments:
        raise NoFix(f"the parameters of {signature.name} aren't known; list it under `constructors`")
    if [each for each, _ in pairs].count("**") > 1:
        raise NoFix("the call spreads several mappings, and any of them may hold the database")
    if "**" in arguments:
        code = spread(f'{{**OLD, "{parameter}": {name}}}', "OLD")
        return Replace(document.path, arguments["**"], document.expression(code, OLD=enclosed(arguments["**"])))
    if signature.has_plain_default or not condition:
        value = document.expression(either(name, f'"{DEFAULT_DATABASE}"'))
        return with_argument(document, call, keyword(parameter, readable(value)))
    entry = document.expression(spread(f'{{"{parameter}": {name}}}', "{}"))
    return with_argument(document, call, cst.Arg(entry, star="**"))


def _creation(
    workspace: Workspace, finding: Finding, database: str, destinations: list[Destination] | None = None
) -> tuple[list[Edit], tuple[str, ...]]:
    edits: list[Edit] = []
    notes = []
    for destination in destinations or sorted({leak.destination for leak in finding.leaks}):
        admin, doubt = admin_client_for(workspace, finding, destination)
        paths = _set_up_files(finding)
        if admin and paths and "*" not in database and destination.tenant == DEFAULT_TENANT:
            creation = (CreateDatabase(path, database, admin, destination.kind == "directory") for path in paths)
            edits += [*creation, *(Import(path, "contextlib") for path in paths)]
            edits += [Import(path, "os") for path in paths if "os." in admin]
            notes += [doubt] if doubt else []
        else:
            store = "the client's store" if "*" in destination.store else destination.store
            notes.append(
                f"Chroma never creates a database by itself. Before the tests run, create {database!r} in tenant "
                f"{destination.tenant!r} of {store}, or use `pytest --chroma-isolate`."
            )
    return edits, tuple(notes)
