"""Keeps a stub to the test module that wants it, or makes a guard look past it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

import libcst as cst

from chroma_lint.analysis import codebase_of
from chroma_lint.fixes.document import Document, NoFix
from chroma_lint.fixes.edits import Edit, Proposal, Write
from chroma_lint.fixes.stubs import editing
from chroma_lint.fixes.top_level import Statement
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.first_look import FirstLook
from chroma_lint.python.stubs.graph import closure
from chroma_lint.python.stubs.parts import Effect, Part
from chroma_lint.results import Finding, Stubbing

_NOT_AN_ENTRY = (
    "the stub comes from sys.path, a finder or a replaced import, and --fix only moves entries of sys.modules"
)


def keep_to_its_module(workspace: Workspace, finding: Finding) -> Proposal:
    """One edit serves all the stubs that the module leaves behind."""
    path = _stubbing(finding).test_module
    if not path or any(guard.path == path for guard in _stubbing(finding).guards):
        return Proposal(())
    group = [each for each in workspace.snapshot.findings if each.stubbing and each.stubbing.test_module == path]
    stubbings, facts = list(map(_stubbing, group)), _facts(workspace)
    if not all(each.is_entry for each in stubbings):
        raise NoFix(_NOT_AN_ENTRY)
    if helper := next((each.on_import_of for each in stubbings if each.on_import_of not in ("", path)), ""):
        raise NoFix(f"importing {helper} installs the stub, which happens once for all the files that import it")
    document = workspace.document(path)
    body = list(document.module.body)
    lines = [each.trace[0].place.line for each in group if _stubbing(each).on_import_of]
    lines += [part.first_line for part in facts.graph.parts(path) if _stubs_on_import(facts, part)]
    run = editing.loading_statements(body, [editing.statement_at(document, body, line) for line in lines])
    names = _outermost(name for each in stubbings for name in each.left_with_it)
    names = _outermost([*names, *_packages_that_import(facts, path, names)])
    body = editing.for_the_module(document, body, "_own_modules", f"OwnModules({editing.arguments(names)})", run)
    return Proposal(tuple(_written(workspace, facts, document, body, "OwnModules")))


def _stubs_on_import(facts: StubFacts, part: Part) -> bool:
    return part.kind == "statement" and not part.owner and bool(facts.effects(part) & (Effect.WRITES | Effect.REMOVES))


def look_past_the_stub(workspace: Workspace, finding: Finding) -> Proposal:
    """One edit of a file serves all its guards that stubs defeat."""
    if not _stubbing(finding).is_entry:
        raise NoFix(_NOT_AN_ENTRY)
    facts, edits = _facts(workspace), list[Edit]()
    defeats = [each for each in workspace.snapshot.findings if each.code in ("CHR101", "CHR102")]
    for path in dict.fromkeys(guard.path for guard in _stubbing(finding).guards):
        if not facts.discovery.is_test_code(path):
            raise NoFix(f"the guard is in {path}, which production runs too")
        group = [each for each in defeats if any(guard.path == path for guard in _stubbing(each).guards)]
        edits += _guards_in(workspace, facts, path, [each for each in group if _stubbing(each).is_entry])
    return Proposal(tuple(edits))


def _guards_in(workspace: Workspace, facts: StubFacts, path: str, group: Sequence[Finding]) -> Iterator[Edit]:
    document = workspace.document(path)
    names_at: dict[int, set[str]] = {}
    for finding in group:
        for guard in (guard for guard in _stubbing(finding).guards if guard.path == path):
            names_at.setdefault(guard.line, set()).update(_with_parents(finding.subject))
    # A stub that hides an installed package has to stay away while the guarded tests run, too.
    hiding = [each for each in group if not _stubbing(each).only_if_missing]
    hidden = {name for each in hiding for name in _with_parents(each.subject)}
    if hiding:
        _check_tests_can_do_without(facts, path, hiding)
    _check_unguarded_tests(facts, path, names_at, hidden)
    guards = _Guards(document, names_at)
    body = list(document.module.visit(guards).body)
    if hiding:
        needed = [editing.statement_at(document, document.module.body, line) for line in guards.on_import]
        original = document.module.body
        run = editing.loading_statements(original, needed)
        body[run.start : run.stop] = [original[at] if at in needed else body[at] for at in run]
        body = editing.for_the_module(
            document, body, "_real_modules", f"WithoutStubs({editing.arguments(hidden)})", run
        )
    used = {"WithoutStubs"} if hiding else set()
    yield from _written(workspace, facts, document, body, ", ".join(sorted(used | guards.used)))


class _Guards(cst.CSTTransformer):
    """Puts the statement of each guard inside `WithoutStubs`. A call of `find_spec` is replaced instead."""

    def __init__(self, document: Document, names_at: dict[int, set[str]]) -> None:
        self.document = document
        self.used: set[str] = set()
        self.on_import: list[int] = []
        """The lines of the guards that import something as the file loads."""
        self._calls: set[cst.CSTNode] = set()
        self._statements: dict[cst.CSTNode, set[str]] = {}
        for line, names in names_at.items():
            calls = [call for call in document.nodes_on(line, cst.Call) if _last_name(call) == "find_spec"]
            self._calls.update(calls)
            if not calls:
                statement = self._statement_at(line)
                self._statements.setdefault(statement, set()).update(names)
                self.on_import += [line] * (document.function_around(statement) is None)

    def _statement_at(self, line: int) -> cst.CSTNode:
        """An import's is the `try` around it."""
        document = self.document
        calls = [call for call in document.nodes_on(line, cst.Call) if _last_name(call) == "importorskip"]
        node = next(iter([*calls, *document.nodes_on(line, cst.BaseSmallStatement)]), None)  # type: ignore[type-abstract]
        kinds = (cst.SimpleStatementLine, cst.BaseCompoundStatement) if calls else (cst.Try, cst.With)
        statement = next((each for each in document.around(node) if isinstance(each, kinds)), None) if node else None
        if statement is None:
            raise NoFix(f"the guard at {document.path}:{line} has a form that --fix doesn't know")
        return statement

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        edited: cst.CSTNode = updated_node
        if original_node in self._calls:
            self.used.add("find_real_spec")
            edited = edited.with_changes(func=cst.Name("find_real_spec"))
        elif original_node in self._statements and isinstance(edited, Statement):
            self.used.add("WithoutStubs")
            scope = f"WithoutStubs({editing.arguments(self._statements[original_node])})"
            edited = editing.inside(self.document, scope, [edited])
        return edited  # type: ignore[return-value]


def _last_name(call: cst.Call) -> str:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    return name.value if isinstance(name, cst.Name) else ""


def _check_tests_can_do_without(facts: StubFacts, path: str, findings: Sequence[Finding]) -> None:
    names = _outermost(name for finding in findings for name in _with_parents(finding.subject))
    stub = f"the stub of {names[0]} goes in even where the package is installed"
    if not any(path in suite.modules for suite in facts.discovery.suites):
        raise NoFix(f"{stub}, and the guard in {path} may serve tests in any file")
    if not all(_stubbing(finding).on_import_of for finding in findings):
        raise NoFix(f"{stub}, and a fixture or test puts it there")
    if any(_stubbing(finding).test_module == path for finding in findings):
        raise NoFix(f"{stub}, and {path} both installs it and guards against it")
    if packages := _packages_that_import(facts, path, names):
        raise NoFix(f"{stub}, and these tests use {packages[0]}, which other tests need with the stub")


def _check_unguarded_tests(facts: StubFacts, path: str, lines: Collection[int], hidden: Collection[str]) -> None:
    """A test that no skip covers may rely on the stub: through what a guard binds, or by a hidden module's name."""
    parts = facts.graph.parts(path)
    skipping = (part for part in parts if part.kind != "function" and facts.effects(part) & Effect.SKIPS)
    guarded = {part.owner for part in skipping if part.kind == "class" or _skips_the_module(part)}
    guards = (facts.graph.part_at(path, line) for line in lines)
    bound = {name for part in guards if part and part.kind == "statement" for name in part.binds}
    for part in parts if "" not in guarded else ():
        is_test = part.kind == "function" and any(name.startswith("test") for name in part.binds)
        if is_test and part.owner not in guarded and not facts.effects(part) & Effect.SKIPS:
            named = (*part.words, *(each.module for each in part.imports))
            if not bound.isdisjoint(part.uses) or any(_is_within(name, hidden) for name in named):
                raise NoFix(f"the test at {path}:{part.first_line} has no guard, and may rely on the stub")


def _skips_the_module(part: Part) -> bool:
    calls = {use.rpartition(".")[2] for use in part.uses}
    return "pytestmark" in part.binds or not calls.isdisjoint({"importorskip", "skip", "SkipTest"})


def _packages_that_import(facts: StubFacts, path: str, names: Collection[str]) -> list[str]:
    """The project's packages through which a file may load one of these modules."""
    graph = facts.graph

    def loaded_by(file: str) -> Iterator[str]:
        return (
            each for part in graph.parts(file) for imported in part.imports for each in graph.files_of(imported, file)
        )

    def imports_one(file: str) -> bool:
        spelt = (f"{each.module}.{each.member}" for part in graph.parts(file) for each in part.imports)
        return any(_is_within(name, names) for name in spelt)

    files = closure([path], loaded_by)
    loaders: dict[str, list[str]] = {}
    for file in files:
        for loaded in loaded_by(file):
            loaders.setdefault(loaded, []).append(file)
    holders = set(closure(filter(imports_one, files), lambda file: loaders.get(file, ())))
    return sorted(
        {
            imported.module.partition(".")[0]
            for file in files
            for part in graph.parts(file)
            for imported in part.imports
            if any(
                each in holders and not facts.discovery.is_test_code(each) for each in graph.files_of(imported, file)
            )
        }
        - {""}
    )


def _written(
    workspace: Workspace, facts: StubFacts, document: Document, body: Sequence[Statement], names: str
) -> Iterator[Edit]:
    support, module = editing.support_for(workspace, facts.discovery, document.path)
    body = editing.with_line(document, body, f"from {module} import {names}", len(body))
    yield support
    yield Write(document.path, document.save(document.module.with_changes(body=body)))


def _facts(workspace: Workspace) -> StubFacts:
    codebase = codebase_of(workspace.project, None)
    return StubFacts(FirstLook(codebase, Discovery(codebase)))


def _stubbing(finding: Finding) -> Stubbing:
    assert finding.stubbing is not None
    return finding.stubbing


def _with_parents(name: str) -> list[str]:
    steps = name.split(".")
    return [".".join(steps[: count + 1]) for count in range(len(steps))]


def _is_within(name: str, names: Collection[str]) -> bool:
    return not set(_with_parents(name)).isdisjoint(names)


def _outermost(names: Iterable[str]) -> list[str]:
    given = set(names)
    return sorted(name for name in given if given.isdisjoint(_with_parents(name)[:-1]))
