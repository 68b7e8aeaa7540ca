"""Small projects on disk, and `--fix` over them."""

from chroma_lint.analysis import analyse
from chroma_lint.fixes.plan import plan_fixes
from chroma_lint.project.discovery import load_root
from tests.support.command import write

SUITE = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "app/__init__.py": "",
    "tests/test_store.py": "from app import store\n\n\ndef test_connect():\n    assert store.connect()\n",
}


def codes(root):
    return sorted(finding.code for finding in analyse(load_root(root.resolve())).findings)


def fix(root):
    project = load_root(root.resolve())
    plan = plan_fixes(project, analyse(project).findings)
    write(root, plan.edits)
    return plan
