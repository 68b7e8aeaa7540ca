import os
import random
from pathlib import Path

import pytest

from chroma_lint.project.discovery import find_root, load_project
from chroma_lint.project.scope import find_scopes
from chroma_lint.project.unreadable import Unreadable
from tests.support.command import git, reported, write

OWN = "[tool.chroma-lint]\n"


def touch(root, names):
    return write(root, dict.fromkeys(names.split(), ""))


@pytest.mark.parametrize(
    ("files", "cwd", "path", "root"),
    [
        ("a.py", ".", ".", "."),
        ("app/a.py tests/test_a.py", ".", "app/a.py", "."),
        ("r/app/__init__.py", "r/app", ".", "r"),
        ("r/tests/test_a.py", "r/tests", "test_a.py", "r"),
        ("r/setup.py r/x/a.py", ".", "r/x/a.py", "r"),
        ("r/pyproject.toml r/one/pyproject.toml r/one/a.py", "r/one", ".", "r"),
        ("r/.git/HEAD r/one/pyproject.toml", "r/one", ".", "r"),
        ("package.json r/.git/HEAD r/a.py", "r", ".", "r"),
        (".git/HEAD r/chroma-lint.toml r/x/a.py", ".", "r/x", "r"),
        ("chroma-lint.toml r/pyproject.toml", "r", ".", "."),
    ],
)
def test_the_root(here, monkeypatch, files, cwd, path, root):
    monkeypatch.chdir(touch(here, files) / cwd)
    assert find_root(Path(path)) == here / root


def test_a_home_directory_is_not_the_project(here, monkeypatch):
    monkeypatch.setenv("HOME", str(touch(here, ".git/HEAD package.json code/one/a.py")))
    assert find_root(Path("code/one")) == here / "code/one"


@pytest.mark.parametrize("outer", [{"chroma-lint.toml": "exclude = ['samples']"}, {".gitignore": "samples/"}])
def test_a_directory_that_is_left_out_is_checked_alone_when_asked_for(here, outer):
    git(touch(write(here, outer), "samples/one/setup.py samples/one/app/a.py samples/two/b.py"), "init")
    assert not any(path.startswith("samples") for path in load_project(here).files)
    assert load_project(Path("samples/one/app")).files == ("app/a.py", "setup.py")
    assert load_project(Path("samples/two")).files == ("b.py",)


def test_a_directory_with_settings_is_a_project_of_its_own(here):
    write(touch(here, "a.py in/b.py in/most/chroma-lint.toml plain/pyproject.toml"), {"in/pyproject.toml": OWN})
    assert [(scope.project.root, scope.project.files) for scope in find_scopes([here, here / "in/b.py"])] == [
        (here, ("a.py", "plain/pyproject.toml")),
        (here / "in", ("b.py", "pyproject.toml")),
        (here / "in/most", ("chroma-lint.toml",)),
    ]
    assert [scope.project.root for scope in find_scopes([Path("a.py")])] == [here]


def test_a_file_that_is_named_is_checked_though_ignored(here):
    write(touch(here, "scratch.py"), {".gitignore": "scratch.py"})
    assert "scratch.py" in find_scopes([Path("scratch.py")])[0].project.files


def test_environments_caches_and_output_are_left_out(here):
    kept = """package.json pyproject.toml build/webpack.js dist/__init__.py env/settings.py app/build/steps.js
        app/dist/a.js web/package.json web/out/index.ts lib/build/lib/a.py"""
    left_out = """.git/HEAD anything/pyvenv.cfg anything/lib/a.py conda/conda-meta/history conda/a.py
        x/site-packages/a.py
        web/node_modules/a/index.js app/__pycache__/a.pyc web/dist/a.js web/build/a.js web/build/a.js.map web/.next/a.js
        build/lib/app/a.py app.egg-info/PKG-INFO target/CACHEDIR.TAG target/a.py ts/out/a.js second/a.py"""
    extra = {"ts/package.json": "", "ts/tsconfig.json": '{"compilerOptions": {"outDir": "./out"}}'}
    write(touch(here, f"{kept} {left_out}"), {**extra, "second/.git": "gitdir: /r/.git/worktrees/second\n"})
    assert load_project(here).files == tuple(sorted([*kept.split(), *extra]))


def test_exclude_has_the_syntax_of_gitignore(here):
    touch(here, "a/gen/x.py a/x_pb2.py a/keep_pb2.py top/x.py a/top/x.py")
    write(here, {"chroma-lint.toml": "exclude = ['gen/', '*_pb2.py', '!keep_*', './top']"})
    assert load_project(here).files == ("a/keep_pb2.py", "a/top/x.py", "chroma-lint.toml")


def test_a_tracked_file_counts_even_if_a_pattern_matches_it(here):
    write(
        touch(here, "lib/deep/kept.py lib/deep/local.py lib/other/a.py new.py"), {".gitignore": b"\xef\xbb\xbflib/\r\n"}
    )
    assert load_project(here).files == (".gitignore", "new.py")
    git(here, "init")
    git(here, "add", "--force", "lib/deep/kept.py")
    assert load_project(here).files == (".gitignore", "lib/deep/kept.py", "new.py")


def test_nothing_is_left_out_when_git_cannot_say_what_is_tracked(here, monkeypatch):
    git(write(touch(here, "a.py"), {".gitignore": "a.py"}), "init")
    monkeypatch.setenv("PATH", "")
    assert "a.py" in load_project(here).files


def test_patterns_from_above_the_root_apply(here):
    git(write(touch(here, "in/chroma-lint.toml in/local.py"), {".gitignore": "/in/local.py\nsecrets/"}), "init")
    project = load_project(here / "in")
    assert project.files == ("chroma-lint.toml",)
    paths = ["local.py", "missing/secrets/a.py", "other.py", "../secrets/a.py"]
    assert [project.is_ignored(path) for path in paths] == [True, True, False, False]


NAMES = ["a", "b", "ab", "a.py", "b.py", "A", "#a", "!a", "a b", "[a]", "1"]
GLOBS = [
    *NAMES,
    "*",
    "**",
    "*.py",
    "a*",
    "?",
    "[ab]",
    "[!a]",
    "[a-b]*",
    "[b-a]",
    r"\#a",
    r"\!a",
    r"\[a]",
    "[[:digit:]]",
    "[",
]


@pytest.mark.parametrize("seed", range(25))
def test_ignored_files_are_the_ones_that_git_ignores(here, seed):
    rng = random.Random(seed)

    def pattern():
        body = "/".join(rng.choices(GLOBS, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!", "/", "!/"]) + body + rng.choice(["", "", "/", " "])

    files = {"/".join([*rng.choices(["a", "b"], k=rng.randrange(4)), rng.choice(NAMES[2:])]): "" for _ in range(60)}
    ignores = {f"{where}.gitignore": "\n".join(pattern() for _ in range(6)) for where in ("", "a/", "b/a/")}
    git(write(here, {**files, **ignores}), "init")
    listed = git(here, "-c", f"core.excludesFile={os.devnull}", "ls-files", "-z", "--others", "--exclude-standard").out
    assert load_project(here).files == tuple(sorted(listed.split("\0")[:-1]))


def test_links(here):
    touch(here.parent, "outside/shared.py project/app/a.py")
    links = {
        "alias": "app",
        "b.py": "alias/a.py",
        "app/up": "..",
        "above": "..",
        "loop.py": "loop.py",
        "broken.py": "nowhere",
        "out": "../outside",
        "../outside/again": ".",
    }
    for name, target in links.items():
        os.symlink(target, here / name)
    project = load_project(here)
    assert project.files == ("app/a.py", "broken.py", "loop.py", "out/shared.py")
    assert project.links == {"alias": "app", "app/up": "", "b.py": "app/a.py"}
    assert find_scopes([Path("b.py")])[0].covers("app/a.py")


@pytest.mark.parametrize("name", ["pipe.py", "loop.py", "huge.py", "missing.py", "a\0.py", "."])
def test_what_cannot_be_read_is_unreadable(here, name):
    for pipe in ("pipe.py", ".gitignore", "pyproject.toml"):
        os.mkfifo(here / pipe)
    os.symlink("loop.py", here / "loop.py")
    os.truncate(touch(here, "huge.py") / "huge.py", 2**30)
    with pytest.raises(Unreadable):
        load_project(here).read(name)


def test_a_directory_that_cannot_be_listed_is_reported(here, monkeypatch):
    touch(here, "locked/a.py")
    scandir = os.scandir

    def refuse(path="."):  # Permissions don't stop root, and tests often run as root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert reported() == ["locked:1: CHR901"]
