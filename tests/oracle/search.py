"""Generates projects, runs them, and prints where the analysis disagrees: `python -m tests.oracle.search --help`."""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pytest

from chroma_lint.project.discovery import load_root
from tests.oracle import judge
from tests.oracle.generator import generate, recipes, simpler, unusual_choices
from tests.oracle.runs import Observation, fork_server, observe
from tests.support.skipping import skip_eagerly
from tests.support.suites import write_files


@dataclass(frozen=True)
class Trial:
    seen: Observation
    disagreements: list

    @property
    def kinds(self):
        return {(each.grade, each.subject) for each in self.disagreements}


def analyse_directory(root):
    from chroma_lint.analysis import analyse

    return analyse(load_root(root))


def sample(seed, count):
    """Recipes with different files. Hypothesis likes to vary its last example, so it is asked in short bursts."""
    found = {}
    for burst in range(count):

        @hypothesis.seed(f"{seed}/{burst}")
        @hypothesis.settings(
            max_examples=10, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
        )
        @hypothesis.given(recipes())
        def collect(recipe):
            found.setdefault(str(generate(recipe).files), recipe)

        collect()
        if len(found) >= count:
            break
    return list(found.values())[:count]


def attempt(server, recipe):
    """None if the choices don't fit together, so that the project breaks in a way that none of them meant."""
    project = generate(recipe)
    with tempfile.TemporaryDirectory() as scratch:
        root = write_files(Path(scratch).resolve() / "project", project.files)
        seen = observe(server, root, project.flag, project.word)
        if seen.unmeant_crashes:
            return None
        return Trial(seen, judge.disagreements(analyse_directory(root), seen))


def shrink(server, recipe, trial):
    """Simplifies the recipe while its worst disagreement lasts."""
    kind = min(trial.kinds, key=lambda each: (each[0] == judge.UNDECIDED, each))
    failed = set()
    while True:
        before = set(unusual_choices(recipe))
        for candidate in simpler(recipe):
            # A simplification that lost the disagreement once isn't tried again.
            change = frozenset(before ^ set(unusual_choices(candidate)))
            if change and change in failed:
                continue
            result = attempt(server, candidate)
            if result and kind in result.kinds:
                recipe, trial = candidate, result
                break
            failed.add(change)
        else:
            return recipe, trial


def name_of(recipe):
    return " ".join([recipe["family"], *unusual_choices(recipe)])


def save(directory, recipe, trial):
    """Writes the project in the form of a fixture."""
    project = generate(recipe)
    required, _ = judge.true_findings(trial.seen)
    lines = [f"# Generated: {name_of(recipe)}", f"# flag: {project.flag}={project.word}"]
    lines += [f"{path}:{line}: {code}" for code, (path, line) in sorted(required)]
    name = re.sub(r"[^a-z0-9]+", "-", name_of(recipe).lower())[:120]
    return write_files(directory / name, {**project.files, "expected.txt": "\n".join(lines) + "\n"})


def search(server, seed, count, directory=None):
    """Counts projects by grade. With a directory, it shrinks and saves each disagreement that looks new."""
    totals, causes = Counter(), []
    for recipe in sample(seed, count + count // 4 + 5):
        if totals["projects"] == count:
            break
        if (trial := attempt(server, recipe)) is None:
            totals["discarded"] += 1
            continue
        totals.update({"projects", *(grade for grade, _ in trial.kinds)})
        totals.update({code for code, _ in judge.true_findings(trial.seen)[0]} or {"clean"})
        if not trial.disagreements:
            continue
        if directory:
            if any(cause <= set(unusual_choices(recipe)) for cause in causes):
                continue
            recipe, trial = shrink(server, recipe, trial)
            causes.append(set(unusual_choices(recipe)) or {name_of(recipe)})
            save(directory, recipe, trial)
        print(f"{name_of(recipe)}\n    " + "; ".join(map(str, trial.disagreements)), flush=True)
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, metavar="DIR", help="shrink what disagrees, and write it here")
    parser.add_argument("--large", action="store_true", help="skip every call that could be skipped in a large suite")
    options = parser.parse_args()
    if options.large:
        skip_eagerly(pytest.MonkeyPatch())
    start = time.monotonic()
    with fork_server() as server:
        totals = search(server, options.seed, options.projects, options.save)
    truths = ", ".join(f"{key} {totals[key]}" for key in sorted(totals) if key.startswith(("CHR", "clean")))
    print(f"{totals['projects']} projects in {time.monotonic() - start:.0f} s ({totals['discarded']} more discarded)")
    print(f"true in the runs: {truths}")
    print(f"misses {totals[judge.MISS]}, false alarms {totals[judge.FALSE_ALARM]}, undecided {totals[judge.UNDECIDED]}")
    return bool(totals[judge.MISS] or totals[judge.FALSE_ALARM] or totals[judge.UNDECIDED] > 0.03 * totals["projects"])


if __name__ == "__main__":
    sys.exit(main())
