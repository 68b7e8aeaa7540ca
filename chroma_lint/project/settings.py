"""A project's settings. docs/settings.md describes each."""

from __future__ import annotations

from dataclasses import dataclass, field

from chroma_lint.project.constructors import Constructor


@dataclass(frozen=True)
class Settings:
    flags: tuple[str, ...] = ("UNIT_TEST_MODE",)
    test_names: tuple[str, ...] = ()
    require_namespace: bool = False
    all_code: bool = False
    disposable_hosts: tuple[str, ...] = ()
    constructors: tuple[Constructor, ...] = ()
    tests: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    module_aliases: dict[str, str] = field(default_factory=dict)
    allowed_stubs: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()
    baseline: str | None = None
