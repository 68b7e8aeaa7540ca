"""Which releases of a dependency a project may run with."""

from __future__ import annotations

from contextlib import suppress

from packaging.version import InvalidVersion, Version

from chroma_lint.project.dependencies import allowed_versions
from chroma_lint.project.tree import Project


def is_older(project: Project, package: str, version: str) -> bool | None:
    """None if the project allows releases on both sides of the version."""
    specifiers = allowed_versions(project, package)
    # Every allowed range holds one of its own bounds, a release just above one, or an extreme.
    candidates = [Version("0"), Version(version), Version("9999")]
    for bound in (clause.version.removesuffix(".*") for specifier in specifiers for clause in specifier):
        with suppress(InvalidVersion):
            candidates += [Version(bound), Version(f"{Version(bound).base_version}.0.1")]
    verdicts = {each: [specifier.contains(each, prereleases=True) for specifier in specifiers] for each in candidates}
    # Manifests that contradict each other belong to different programs, and any of them may be meant.
    fitting_all = [each for each in candidates if all(verdicts[each])]
    allowed = fitting_all or [each for each in candidates if any(verdicts[each])]
    answers = {each < Version(version) for each in allowed}
    return answers.pop() if len(answers) == 1 else None
