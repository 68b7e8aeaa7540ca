"""The Node packages of tests/node, installed on first use."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

NODE_DIR = Path(__file__).parent.parent / "node"


def node_modules():
    """The installed packages. Skips the calling test where there is no Node."""
    npm = shutil.which("npm")
    if npm is None:
        pytest.skip("needs Node 20 or later")
    modules = NODE_DIR / "node_modules"
    stamp = modules / ".lock-digest"
    digest = hashlib.sha256((NODE_DIR / "package-lock.json").read_bytes()).hexdigest()
    with FileLock(NODE_DIR / ".install.lock"):
        if not stamp.exists() or stamp.read_text() != digest:
            command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run(command, cwd=NODE_DIR, capture_output=True, text=True)
            assert done.returncode == 0, f"npm ci failed:\n{done.stderr}"
            stamp.write_text(digest)
    return modules


def link_node_modules(project):
    """Lets a project in a temp directory import the packages, and run `node_modules/.bin/*`."""
    link = Path(project) / "node_modules"
    link.symlink_to(node_modules(), target_is_directory=True)
    return link
