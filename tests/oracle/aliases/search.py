"""Suites whose way to a client leads through shared holders, run for real and analysed with calls skipped.

python -m tests.oracle.aliases.search python|javascript FIRST_SEED END
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from tests.oracle.aliases import javascript, python
from tests.oracle.aliases.plans import generate
from tests.oracle.judge import FALSE_ALARM, MISS, UNDECIDED
from tests.support.command import command, process, write
from tests.support.skipping import skip_eagerly

LANGUAGES = {"python": python, "javascript": javascript}
EXACT = "exact"
BATCH = 20


def project_for(language, seed):
    plan = generate(seed, [kind for kind in language.HOLDERS if kind != "view"])
    return language.files_of(plan, seed)


def grades(language, seeds):
    """One real run serves all the seeds. Each is analysed by itself, so that none takes another's steps."""
    projects = {seed: project_for(language, seed) for seed in seeds}
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        together = write(Path(scratch, "run"), {**language.SHARED, **language.STAND_IN, language.LOG: ""})
        for files in projects.values():
            write(together, files)
        run = process(*language.COMMAND, cwd=together)
        assert run.status == 0, run.out + run.err
        leaking = set(map(int, re.findall(r"<data(\d+)>", (together / language.LOG).read_text())))
        skip_eagerly(patch)
        patch.setenv("CHROMA_LINT_DEBUG", "1")
        found = {}
        for seed, files in projects.items():
            patch.chdir(write(Path(scratch, str(seed)), {**language.SHARED, **files}))
            [site] = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
            found[seed] = _grade(site["verdict"], leaks=seed in leaking)
        return found


def _grade(verdict, *, leaks):
    if verdict == "unproven":
        return UNDECIDED
    return EXACT if leaks == (verdict == "violation") else MISS if leaks else FALSE_ALARM


def main(name, first, end):
    totals = Counter()
    for start in range(int(first), int(end), BATCH):
        found = grades(LANGUAGES[name], range(start, min(start + BATCH, int(end))))
        totals.update(found.values())
        for seed in (seed for seed, grade in found.items() if grade != EXACT):
            print(seed, found[seed], flush=True)
    print(dict(totals))
    return bool(totals[MISS] or totals[FALSE_ALARM])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
