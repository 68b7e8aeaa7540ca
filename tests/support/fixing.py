"""Small projects on disk, and `--fix` over them."""

import subprocess
import sys

from chroma_lint.check import Options, check
from chroma_lint.fixes.plan import plan_fixes
from tests.support.command import write
from tests.support.suites import clean_environment

SUITE = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "app/__init__.py": "",
    "tests/test_store.py": "from app import store\n\n\ndef test_connect():\n    assert store.connect()\n",
}


def findings(root):
    (outcome,) = check([root], Options())
    return outcome.findings


def codes(root):
    return sorted(finding.code for finding in findings(root))


def fix(root):
    options = Options()
    (outcome,) = check([root], options)
    plan = plan_fixes(outcome, options)
    write(root, plan.edits)
    return plan


def cured(root, files):
    """The text of each file that the fix wrote. It must leave no finding, and nothing for a second run."""
    write(root, files)
    assert codes(root)
    plan = fix(root)
    assert [reason for _, reason in plan.declined] == []
    assert codes(root) == []
    assert fix(root).edits == {}
    return {path: data.decode() for path, data in plan.edits.items()}


def run(root, *command, **variables):
    """The output of a command that must succeed. Its temp directories go away with the test's."""
    temp = root.parent / "temp"
    temp.mkdir(exist_ok=True)
    environment = clean_environment(TMPDIR=str(temp), **variables)
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(root, *arguments, **variables):
    return run(root, sys.executable, *arguments, **variables)
