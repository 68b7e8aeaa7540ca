import json
import os
import re
import shutil
import textwrap

import pytest
import yaml

from tests.support.command import LEAK, REPOSITORY, STORE, git, process, write
from tests.support.manual import blocks
from tests.support.workflow import ACTION, MAIN, PULL_REQUEST, run_action

STEPS = ACTION["runs"]["steps"]


def test_the_steps_install_annotate_summarise_and_fail(here, github, checkout):
    write(here / "service", {**LEAK, "chroma-lint.toml": ""})
    write(here, {"venv.py": "raise SystemExit('imported')", "pip/__init__.py": "raise SystemExit('imported')"})
    run = run_action(github, here, {"working-directory": "service", "sarif-file": "out/a.sarif"}, install_from=checkout)
    assert run.status == 1, run.err
    assert run.out.startswith("::error file=service/store.py,line=5,col=12,")
    assert (here.parent / "summary.md").read_text().count("## chroma-lint") == 1
    (result,) = json.loads((here / "service/out/a.sarif").read_text())["runs"][0]["results"]
    assert result["ruleId"] == "CHR001"


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ({"paths": "unreached.py\n./unreached.py\n", "sarif-file": "a.sarif"}, 0),
        ({"paths": "unreached.py", "all-code": "true"}, 1),
        ({"ignore": "CHR001"}, 0),
        ({"select": "CHR101, CHR103", "enable": "CHR103"}, 0),
        ({"baseline": "missing.json", "sarif-file": "a.sarif"}, 2),
        ({"all-code": "yes"}, 2),
        ({"paths": "--help"}, 2),
    ],
)
def test_inputs(here, github, inputs, status):
    write(here, {**LEAK, "unreached.py": STORE})
    assert run_action(github, here, inputs).status == status
    assert (here / "a.sarif").exists() == ("sarif-file" in inputs and status == 0)


def test_inputs_reach_the_shell_as_data(here, github):
    name = "- $(touch ran) `touch ran`; \"*' "
    write(here / name, LEAK)
    run = run_action(github, here, {"paths": name, "sarif-file": f"{name}/{name}"})
    assert run.status == 1, run.err
    assert os.listdir(here) == [name]
    assert (here / name / name).exists()
    assert not any("${{" in step.get("run", "") for step in STEPS)


def cache_at_the_check(github, here, before_restoring=lambda: None):
    """The names in the cache when a pull request's check starts."""
    names = set()

    def before(step):
        if step["name"] == "Restore the cache":
            before_restoring()
        elif step["name"] == "Run chroma-lint":
            names.update(path.name for path in (here.parent / "chroma-lint-cache").rglob("*"))

    assert run_action(github, here, before=before).status == 1
    return names


def test_a_pull_request_starts_from_the_default_branchs_cache_and_saves_none(here, github):
    write(here, LEAK)
    assert cache_at_the_check(github, here) == set()
    run_action(github, here, ref="refs/heads/other")
    assert github.caches == []
    assert run_action(github, here, ref=MAIN).status == 1
    (saved,) = github.caches
    assert cache_at_the_check(github, here) == {path.name for path in saved.directory.rglob("*")} != set()
    run_action(github, here, ref=MAIN)
    assert github.caches == [saved], "nothing has changed"


@pytest.mark.parametrize("how", ["in the runner's directory", "same key", "longer key", "at the last moment"])
def test_no_cache_that_a_pull_request_supplies_is_used(here, github, how):
    run_action(github, write(here, LEAK), ref=MAIN)
    key = github.caches[0].key
    supplied = write(here.parent / "chroma-lint-cache", {"supplied.entry": ""})

    def supply(key=key):
        github.save(PULL_REQUEST, key, write(here.parent / "supplied", {"supplied.entry": ""}))

    if how.endswith("key"):
        supply(key + "x" * (how == "longer key"))
    assert (supplied / "supplied.entry").exists()
    names = cache_at_the_check(github, here, supply if how == "at the last moment" else lambda: None)
    assert "supplied.entry" not in names
    assert bool(names) == (how == "in the runner's directory")


def test_without_the_permission_the_check_runs_cold_and_says_why(here, github):
    github.may_list = False
    run = run_action(github, write(here, LEAK))
    assert run.status == 1
    assert "needs the permission `actions: read`" in run.out


def test_actionlint_accepts_the_action_and_the_manuals_workflows(here):
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH, and uses shellcheck if that is there too")
    # actionlint reads only workflows, so the action's steps are checked as those of a reusable one.
    inputs = {name: {"type": "string", "default": spec["default"]} for name, spec in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    workflows = [yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})]
    _, plain, scanning = (re.sub(r"OWNER/chroma-lint@\w+", "./", text) for text in blocks("adoption.md", "yaml"))
    workflows += [plain, plain + textwrap.indent(scanning, " " * 6)]
    git(write(here, {f".github/workflows/{number}.yml": text for number, text in enumerate(workflows)}), "init")
    shutil.copy(REPOSITORY / "action.yml", here)
    run = process("actionlint")
    assert (len(workflows), run.status, run.out) == (3, 0, "")

    write(here, {".github/workflows/2.yml": workflows[2].replace("sarif-file:", "sarif:")})
    assert 'input "sarif" is not defined' in process("actionlint").out
