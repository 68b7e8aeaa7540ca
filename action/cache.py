"""Keeps the cache between runs of the GitHub action, and lets in only what the default branch saved.

A pull request can save a cache under any key, and GitHub would restore that one first. So a key ends in the digest of
its content, GitHub's API says which key the default branch saved last, and content with another digest is dropped.
This runs before chroma-lint is installed, so it uses only the standard library.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def find(directory: Path) -> None:
    """Names the key to restore, if there is one that only the default branch holds."""
    shutil.rmtree(directory, ignore_errors=True)
    ref = f"refs/heads/{os.environ['DEFAULT_BRANCH']}"
    try:
        for newest in _caches(key=_prefix(), ref=ref, sort="created_at", direction="desc")["actions_caches"][:1]:
            alike = _caches(key=newest["key"])
            if alike["total_count"] == sum(cache["ref"] == ref for cache in alike["actions_caches"]):
                _output(newest["key"])
    except (OSError, ValueError, KeyError) as error:
        print(f"Checking without a cache, which needs the permission `actions: read`: {error}")


def verify(directory: Path) -> None:
    if _key(directory) != os.environ["KEY"]:
        shutil.rmtree(directory, ignore_errors=True)
        print("Checking without a cache: what was restored isn't what the default branch saved.")


def seal(directory: Path) -> None:
    """Names the key to save under, if the content has changed."""
    if directory.is_dir() and (key := _key(directory)) != os.environ["KEY"]:
        _output(key)


def _prefix() -> str:
    """Differs between versions of the action and of Python, and between uses of the action in one repository."""
    use = sys.version, str(Path(__file__).parent), os.environ["USE"]
    return f"chroma-lint-{hashlib.sha256(json.dumps(use).encode()).hexdigest()[:16]}-"


def _key(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("*")):
        is_plain = path.is_file() and not path.is_symlink()
        content = hashlib.sha256(path.read_bytes()).hexdigest() if is_plain else path.is_symlink()
        digest.update(json.dumps([path.relative_to(directory).as_posix(), content]).encode())
    return _prefix() + digest.hexdigest()


def _caches(**query: str) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/actions/caches?{urlencode(query)}"
    with urlopen(Request(url, headers={"Authorization": f"Bearer {os.environ['TOKEN']}"}), timeout=20) as response:
        return json.load(response)


def _output(key: str) -> None:
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as file:
        print(f"key={key}", file=file)


if __name__ == "__main__":
    {"find": find, "verify": verify, "seal": seal}[sys.argv[1]](Path(os.environ["RUNNER_TEMP"], "chroma-lint-cache"))
