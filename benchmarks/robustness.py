"""Interprets every function of a tree of real code, and counts the analyzer's internal errors.

`check --all-code` only follows what may lead to a client, which in a library is next to nothing.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from chroma_lint.analysis import codebase_of, ecosystems_of
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.engine.effort import EXACT, Effort
from chroma_lint.engine.values import Cause, Unknown, Value
from chroma_lint.project.discovery import load_root
from chroma_lint.project.tree import Project
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Ecosystem
from chroma_lint.proof.reach import BlindGraph
from chroma_lint.proof.run import Run
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

_LOAD, _CALL = replace(EXACT, fuel=2500), replace(EXACT, fuel=150)
_SOURCE = re.compile(r"\.(py|[cm]?[jt]s|[jt]sx)$")
_TOKEN = re.compile(rb"""\w+|"[^"\n]*"|'[^'\n]*'|[^\w\s]""")


@dataclass
class Tally:
    files: int = 0
    unreadable: int = 0
    functions: int = 0
    steps: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Place] = field(default_factory=dict)


def sweep(project: Project, paths: Sequence[str], tally: Tally) -> None:
    """Each file runs in a process of its own. A run's own limits don't apply."""
    codebase = codebase_of(project, None)
    reach = BlindGraph(lambda path: True)
    for ecosystem in ecosystems_of(codebase):
        for path in sorted(set(paths).intersection(codebase.sources(ecosystem.language))):
            run = Run(codebase, reach, (), Circumstances("flagged", "true", any_environment=True), lambda path: False)
            tally.functions += _run_file(Driver(run), ecosystem, path)
            tally.files += 1
            tally.unreadable += path in codebase.unreadable or path in run.unreadable
            tally.steps += run.steps
            for gap in (gap for gap in run.draft.gaps.values() if gap.is_internal_error):
                tally.errors[gap.cause.reason] += 1
                tally.examples.setdefault(gap.cause.reason, gap.cause.place if gap.cause.place.path else Place(path, 1))


def _run_file(driver: Driver, ecosystem: Ecosystem, path: str) -> int:
    program, loaded = ecosystem.program(driver), list[Value]()
    driver.run.effort = Effort(_LOAD, _LOAD)
    driver.step(path, (), 0, lambda: loaded.append(program.load(path, as_main=False)))
    unit = driver.run.codebase.unit(path)
    functions = [each for each in unit.outline if each.kind in ("function", "method")] if unit and loaded else []
    driver.run.effort = Effort(_CALL, _CALL)
    for definition in functions:
        argument = Unknown(Cause("any caller may pass anything", Place(path, definition.first_line)), doubtful=True)
        with driver.apart():
            driver.step(path, (), 0, partial(program.call, loaded[0], definition, argument))
    return len(functions)


def mangle(source: bytes, rng: random.Random) -> bytes:
    """Puts some tokens in the place of others. Most swaps keep the kind, so that the result often still parses."""
    tokens = list(_TOKEN.finditer(source))
    for old in sorted(rng.sample(tokens, min(len(tokens), rng.randint(1, 4))), key=lambda token: -token.start()):
        alike = (token for token in rng.choices(tokens, k=20) if token[0][:1].isalnum() == old[0][:1].isalnum())
        source = source[: old.start()] + next(alike, rng.choice(tokens))[0] + source[old.end() :]
    return source


def _batches(project: Project, count: int | None, seed: int) -> Iterator[list[str]]:
    """Small enough that what one has parsed can be let go."""
    sources = [path for path in project.files if _SOURCE.search(path)]
    chosen = sorted(random.Random(seed).sample(sources, min(count or len(sources), len(sources))))
    return (chosen[start : start + 200] for start in range(0, len(chosen), 200))


def survey(root: Path, count: int | None = None, seed: int = 0, *, mangled: bool = False) -> Tally:
    project, tally, rng = load_root(root), Tally(), random.Random(seed)
    for paths in _batches(project, count, seed):
        overlay = {path: mangle(project.read(path), rng) for path in paths} if mangled else {}
        on_deep_stack(partial(sweep, replace(project, overlay=overlay), paths, tally))
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.robustness", description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--files", type=int, metavar="N", help="take a sample of this size (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mangle", action="store_true", help="swap a few tokens of each file first")
    arguments = parser.parse_args()
    if not arguments.tree.is_dir():
        parser.error(f"{arguments.tree} is no directory")
    tally = survey(arguments.tree.resolve(), arguments.files, arguments.seed, mangled=arguments.mangle)
    for reason, count in tally.errors.most_common():
        print(f"{tally.examples[reason]}: {reason} ({count} times)")
    print(
        f"{tally.files:,} files ({tally.unreadable:,} unreadable), {tally.functions:,} functions, "
        f"{tally.steps:,} steps, {time.process_time():.0f} s: {tally.errors.total()} internal errors"
    )
    return bool(tally.errors)


if __name__ == "__main__":
    sys.exit(main())
