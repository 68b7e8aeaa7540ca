import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.command import LEAK, REPOSITORY, STORE, git, process, write
from tests.support.manual import blocks

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
INSTALL, CHECK = ACTION["runs"]["steps"]


def run_step(step, workspace, inputs, *, action_path=REPOSITORY, command=None):
    """Runs a step as GitHub's runner does, in a workspace whose parent serves as the runner's temp directory."""
    temp = workspace.parent
    given = {name: inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    context = {f"inputs.{name}": value for name, value in given.items()}
    context["runner.temp"] = str(temp)
    context["steps.install.outputs.command"] = command or str(Path(sys.executable).with_name("chroma-lint"))

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], text)

    write(temp, {"step.sh": expand(step["run"])})
    return process(
        *("bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "step.sh"),
        cwd=workspace / expand(step.get("working-directory", ".")),
        **{name: expand(value) for name, value in step["env"].items()},
        RUNNER_TEMP=temp,
        GITHUB_WORKSPACE=workspace,
        GITHUB_ACTION_PATH=action_path,
        GITHUB_OUTPUT=temp / "output",
        GITHUB_STEP_SUMMARY=temp / "summary.md",
    )


def test_the_steps_install_annotate_summarise_and_fail(here, checkout):
    write(here / "service", {**LEAK, "chroma-lint.toml": ""})
    write(here, {"venv.py": "raise SystemExit('imported')", "pip/__init__.py": "raise SystemExit('imported')"})
    install = run_step(INSTALL, here, {"python": sys.executable}, action_path=checkout)
    assert install.status == 0, install.err
    command = (here.parent / "output").read_text().strip().removeprefix("command=")

    run = run_step(CHECK, here, {"working-directory": "service", "sarif-file": "out/a.sarif"}, command=command)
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
def test_inputs(here, inputs, status):
    write(here, {**LEAK, "unreached.py": STORE})
    assert run_step(CHECK, here, inputs).status == status
    assert (here / "a.sarif").exists() == ("sarif-file" in inputs and status == 0)


def test_inputs_reach_the_shell_as_data(here):
    name = "- $(touch ran) `touch ran`; \"*' "
    write(here / name, LEAK)
    run = run_step(CHECK, here, {"paths": name, "sarif-file": f"{name}/{name}"})
    assert run.status == 1, run.err
    assert os.listdir(here) == [name]
    assert (here / name / name).exists()
    assert not any("${{" in step["run"] for step in (INSTALL, CHECK))


def test_actionlint_accepts_the_action_and_the_manuals_workflows(here):
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH, and uses shellcheck if that is there too")
    # actionlint reads only workflows, so the action's steps are checked as those of a reusable one.
    inputs = {name: {"type": "string", "default": spec["default"]} for name, spec in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": [INSTALL, CHECK]}
    workflows = [yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})]
    for page in ("adoption.md", "gate.md"):
        workflows += [
            re.sub(r"OWNER/chroma-lint@\w+", "./", text) for text in blocks(page, "yaml") if "runs-on" in text
        ]
    git(write(here, {f".github/workflows/{number}.yml": text for number, text in enumerate(workflows)}), "init")
    shutil.copy(REPOSITORY / "action.yml", here)
    run = process("actionlint")
    assert (len(workflows), run.status, run.out) == (3, 0, "")

    write(here, {".github/workflows/2.yml": workflows[2].replace("sarif-file:", "sarif:")})
    assert 'input "sarif" is not defined' in process("actionlint").out
