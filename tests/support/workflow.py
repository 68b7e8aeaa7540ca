"""Runs the GitHub action as a runner would, with stand-ins for GitHub's cache and its API on loopback."""

import json
import os
import re
import shutil
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

from tests.support.command import REPOSITORY, Run, process, write

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
MAIN, PULL_REQUEST = "refs/heads/main", "refs/pull/1/merge"


@dataclass
class SavedCache:
    ref: str
    key: str
    directory: Path


class GitHub(HTTPServer):
    def __init__(self, storage):
        super().__init__(("127.0.0.1", 0), _Api)
        self.storage = storage
        self.caches = []
        """The newest first."""
        self.may_list = True

    def save(self, ref, key, directory):
        copy = shutil.copytree(directory, tempfile.mkdtemp(dir=self.storage), dirs_exist_ok=True)
        self.caches.insert(0, SavedCache(ref, key, Path(copy)))

    def restore(self, ref, key, directory):
        """As on GitHub, a key matches by its start, and the run's own ref comes before the default branch."""
        found = [
            cache for own in (ref, MAIN) for cache in self.caches if cache.ref == own and cache.key.startswith(key)
        ]
        if found:
            shutil.copytree(found[0].directory, directory, dirs_exist_ok=True)


class _Api(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if not self.server.may_list or url.path != "/repos/owner/project/actions/caches":
            return self.send_error(403)
        listed = [
            {"key": cache.key, "ref": cache.ref}
            for cache in self.server.caches
            if cache.key.startswith(query["key"]) and query.get("ref", cache.ref) == cache.ref
        ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"total_count": len(listed), "actions_caches": listed}).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(storage):
    with GitHub(storage) as github:
        threading.Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        yield github
        github.shutdown()


def run_action(github, workspace, inputs=None, *, ref=PULL_REQUEST, install_from=None, before=lambda step: None):
    """The workspace's parent serves as the runner's temp directory. Only `install_from` runs the step that installs."""
    temp = workspace.parent
    given = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"python": sys.executable}
    context = {f"inputs.{name}": value for name, value in (given | (inputs or {})).items()} | {
        "runner.temp": str(temp),
        "github.job": "lint",
        "github.token": "token",
        "github.ref": ref,
        "github.event_name": "pull_request" if ref == PULL_REQUEST else "push",
        "github.event.repository.default_branch": "main",
        "steps.install.outputs.command": str(Path(sys.executable).with_name("chroma-lint")),
    }

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)

    def holds(condition, has_failed):
        if has_failed and "!cancelled()" not in condition:
            return False
        code = condition.strip("${} ").replace("!cancelled()", "True").replace("&&", "and")
        code = re.sub(r"\b(github|steps)\.[\w.]+", lambda match: repr(context.get(match[0], "")), code)
        return eval(code, {"format": str.format})

    runs = []
    for step in ACTION["runs"]["steps"]:
        is_left_out = step.get("id") == "install" and not install_from
        if is_left_out or not holds(step.get("if", "True"), any(run.status for run in runs)):
            continue
        before(step)
        if "uses" in step:
            act = {"actions/cache/restore": github.restore, "actions/cache/save": github.save}
            act[step["uses"].partition("@")[0]](ref, expand(step["with"]["key"]), expand(step["with"]["path"]))
            continue
        write(temp, {"step.sh": expand(step["run"]), "output": ""})
        run = process(
            *("bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "step.sh"),
            cwd=workspace / expand(step.get("working-directory", ".")),
            **{name: expand(value) for name, value in step["env"].items()},
            RUNNER_TEMP=temp,
            GITHUB_WORKSPACE=workspace,
            GITHUB_ACTION_PATH=install_from or REPOSITORY,
            GITHUB_OUTPUT=temp / "output",
            GITHUB_STEP_SUMMARY=temp / "summary.md",
            GITHUB_API_URL=f"http://127.0.0.1:{github.server_port}",
            GITHUB_REPOSITORY="owner/project",
            no_proxy=os.environ.get("no_proxy", "") + ",127.0.0.1",
        )
        runs.append(run)
        for name, value in re.findall("(.+?)=(.*)", (temp / "output").read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return Run(max(run.status for run in runs), "".join(run.out for run in runs), "".join(run.err for run in runs))
