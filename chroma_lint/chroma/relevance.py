"""A quick look at the bytes, which spares a project without Chroma and without stubs the analysis.

It errs towards analysing: any file that it can't judge, and any word that a finding could hang on, is enough.
"""

from __future__ import annotations

from contextlib import suppress

from chroma_lint.chroma.configured import keys_of_urls, may_name_a_constructor
from chroma_lint.project.dependencies import dependency_modules
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES, SOURCE_SUFFIXES, Project, may_be_template, may_hold_code
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.stubs.signs import may_install_a_stub

CLIENT_WORDS = (
    *("chroma", "mem0", "crewai", "embedchain", "autogen", "praisonai", "persistentclient", "ephemeralclient"),
    *("/tenants", "/databases/", "api/v1/collections"),
)
"""In lower case. Every built-in constructor's name holds one."""

_STAND_IN_WORDS = ("stub", "fake", "mock", "shim")


def may_have_findings(project: Project) -> bool:
    """Whether the analysis could find a site, a stub that matters, or a file that it can't read."""
    own = (name for constructor in project.settings.constructors for name in constructor.names)
    # The last part of a name, since a relative import doesn't spell the first.
    words = [word.lower().encode() for word in (*CLIENT_WORDS, *(name.rpartition(".")[2] for name in own))]
    has_javascript = any(path.endswith(JAVASCRIPT_SUFFIXES) for path in project.files)
    for path in project.files:
        is_script = path in project.python_scripts_without_ending
        is_for_javascript = has_javascript and (may_be_template(path) or path.endswith("package.json"))
        if not project.is_source(path) and not is_script and not is_for_javascript:
            continue
        try:
            text = project.read(path).lower()
        except Unreadable:
            return True
        if b"\0" in text or any(word in text for word in words):  # UTF-16 would hide every word.
            return True
    for path in (each for each in project.files if each.endswith(".py")):
        if may_install_a_stub(project.read(path), may_be_test_code=project.may_be_test_code(path)):
            return True
    if "chromadb" in dependency_modules(project):
        return True
    if project.settings.module_aliases or any(keys_of_urls(project)) or _may_hold_a_stand_in(project):
        return True
    ignored = (entry for entry, is_excluded in project.left_out.items() if not is_excluded)
    texts = (content.lower() for entry in ignored for _, content in project.sources_left_out(entry, SOURCE_SUFFIXES))
    if may_name_a_constructor(project, words) or any(word in text for text in texts for word in words):
        return True
    return any(_imports_one_of(project, path, words) for path in project.files if may_hold_code(path))


def _imports_one_of(project: Project, path: str, words: list[bytes]) -> bool:
    """For a document, a notebook or a template, which a test may run."""
    with suppress(Unreadable):
        lines = project.read(path).lower().splitlines()
        return any(word in line for line in lines if b"import " in line or b"curl " in line for word in words)
    return False


def _may_hold_a_stand_in(project: Project) -> bool:
    dependencies = dependency_modules(project) | {"chromadb"}
    for path in project.files:
        if path.endswith(".py"):
            *directories, name = path.removesuffix(".py").lower().split("/")
            if any(word in directory for directory in directories for word in _STAND_IN_WORDS):
                return True
            parts = [*directories, name]
            for depth, part in enumerate(parts):
                # Only test code stands in for a dependency by taking its name.
                if part in dependencies and (project.settings.tests or "test" in "/".join(parts[: depth + 1])):
                    return True
    return False
