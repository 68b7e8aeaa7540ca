"""The server in a process of its own, over the real protocol."""

import io
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from benchmarks.editor import family
from benchmarks.editor_client import editor_on
from tests.support.command import LEAK, REPOSITORY, STORE, TEST, command, process, reported, write

SAFE = STORE.replace('PersistentClient("data")', "EphemeralClient()")
SWITCHED = STORE.replace("import ", "import os, ").replace(
    '"data"', '"data", database="a_test" if os.getenv("UNIT_TEST_MODE") else "default_database"'
)
NODE = {"package.json": '{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "3", "chromadb": "3"}}'}
NODE_TEST = 'import { ChromaClient } from "chromadb";\nimport { test } from "vitest";\ntest("é😀", () => { %s });\n'
SLOW_TEST = TEST + "".join(f"def test_{number}():\n    connect().heartbeat()\n" for number in range(20_000))

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it finds the server's processes in /proc")


@pytest.fixture
def editor(here):
    with editor_on(write(here, LEAK)) as editor:
        yield editor


def brief(diagnostics):
    return [(each.get("code"), each["range"]["start"]["line"] + 1) for each in diagnostics]


def until(editor, path, expected):
    """Waits for the file's diagnostics to be these."""
    if brief(editor.diagnostics.get(editor.uri(path), [{"range": {"start": {"line": -1}}}])) != expected:
        editor.wait_for(
            lambda _: editor.uri(path) in editor.diagnostics and brief(editor.diagnostics[editor.uri(path)]) == expected
        )


def at(editor, path, line, character):
    return {"textDocument": {"uri": editor.uri(path)}, "position": {"line": line - 1, "character": character}}


def actions(editor, path, line):
    start = {"line": line - 1, "character": 0}
    document = {"uri": editor.uri(path)}
    params = {"textDocument": document, "range": {"start": start, "end": start}, "context": {"diagnostics": []}}
    return {action["title"].split()[0]: action for action in editor.request("textDocument/codeAction", params)}


def file_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


def apply_and_save(editor, edit):
    changes = [change for change in edit.get("documentChanges", ()) if "edits" in change]
    for uri, edits in (edit.get("changes") or {each["textDocument"]["uri"]: each["edits"] for each in changes}).items():
        file = file_of(uri)
        text = editor.texts.get(file.name) or (file.read_bytes().decode() if file.exists() else "")
        lines = [*io.StringIO(text, newline=""), ""]
        for each in reversed(edits):
            start, end = (
                len("".join(lines[: p["line"]])) + p["character"] for p in map(each["range"].get, ("start", "end"))
            )
            text = text[:start] + each["newText"] + text[end:]
        file.write_bytes(text.encode())


def messages(editor):
    return [each["params"]["message"] for each in editor.received if each.get("method") == "window/showMessage"]


def test_a_finding_shows_at_the_client_and_at_its_test(editor):
    (at_test,) = editor.edit("test_store.py", TEST)
    until(editor, "store.py", [("CHR001", 5)])
    (at_client,) = editor.diagnostics[editor.uri("store.py")]
    assert at_client["range"] == {"start": {"line": 4, "character": 11}, "end": {"line": 4, "character": 44}}
    assert (brief([at_test]), "the client at store.py:5" in at_test["message"]) == ([("CHR001", 5)], True)
    steps = [file_of(step["location"]["uri"]).name for step in at_client["relatedInformation"]]
    assert (steps[0], steps[-1]) == ("test_store.py", "store.py")
    assert "CHR001" in file_of(at_client["codeDescription"]["href"]).read_text()


def test_an_open_test_shows_a_leak_that_a_nearer_test_has_already_shown(editor, here):
    write(here, {"test_store.py": TEST + "#" * 50_000, "far.py": "from store import connect"})
    assert brief(editor.edit("test_far.py", TEST.replace("store", "far"))) == [("CHR001", 5)]


def test_unsaved_text_counts_until_its_file_is_closed(editor, here):
    assert brief(editor.edit("test_store.py", TEST)) == [("CHR001", 5)]
    assert editor.edit("store.py", SAFE) == []
    until(editor, "test_store.py", [])
    assert brief(editor.edit("new/test_new.py", STORE.replace("connect", "test_new"))) == [("CHR001", 5)]
    editor.close("store.py")
    until(editor, "store.py", [("CHR001", 5)])
    assert {file.name: file.read_text() for file in here.iterdir()} == LEAK


def test_follows_the_disk_without_being_told(editor, here):
    editor.edit("test_store.py", TEST)
    write(here, {"store.py": SAFE})
    until(editor, "test_store.py", [])
    (here / "more").mkdir()
    editor.wait_for(lambda message: "diagnostics" in message["params"])
    write(here, {"more/test_more.py": STORE.replace("connect", "test_more")})
    until(editor, "more/test_more.py", [("CHR001", 5)])
    (here / "more/test_more.py").unlink()
    until(editor, "more/test_more.py", [])


@pytest.mark.parametrize(("encoding", "codec", "unit"), [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)])
def test_columns_count_in_the_editors_units(here, encoding, codec, unit):
    python = 'import chromadb\r\n\x0c\r\ndef test_a(): "é😀\u2028"; chromadb.HttpClient("ü")\r\n'
    texts = {
        "test_a.py": (python, "chromadb.H"),
        "test_b.py": ("# coding: latin-1\nimport chromadb\ndef test_é(): chromadb.HttpClient()", "chromadb.H"),
        "a.test.ts": (NODE_TEST % "new ChromaClient();", "new "),
        "b.test.js": (NODE_TEST % "new ChromaClient();", "new "),
    }
    with editor_on(write(here, NODE), {"general": {"positionEncodings": [encoding]}}) as editor:
        for path, (text, call) in texts.items():
            (diagnostic,) = editor.edit(path, text)
            before = text.split("\n")[2].partition(call)[0]
            assert diagnostic["range"]["start"] == {"line": 2, "character": len(before.encode(codec)) // unit}, path


def test_half_typed_code_is_no_all_clear(editor):
    assert ("CHR901", 5) in brief(editor.edit("store.py", STORE.removesuffix(")\n")))
    assert brief(editor.edit("store.py", STORE)) == [("CHR001", 5)]
    assert ("CHR901", 5) in brief(editor.edit("test_store.py", TEST.removesuffix(")\n")))


@pytest.mark.parametrize("settings", ["flag = []", "flags = [", 'baseline = "missing.json"'])
def test_bad_settings_give_a_message_until_they_are_mended(editor, here, settings):
    editor.edit("store.py", SAFE)
    write(here, {"chroma-lint.toml": settings})
    until(editor, "store.py", [(None, 1)])
    (diagnostic,) = editor.edit("store.py", STORE)
    assert "nothing was checked" in diagnostic["message"]
    assert messages(editor) == [f"chroma-lint: {diagnostic['message']}"]
    (here / "chroma-lint.toml").unlink()
    until(editor, "store.py", [("CHR001", 5)])


def running_job(editor):
    """Once it has started, a job leads a process group."""
    while True:
        with suppress(OSError):
            for pid in family(editor.process.pid):
                if os.getpgid(pid) == pid:
                    return pid
        time.sleep(0.01)


@linux_only
def test_a_newer_edit_ends_an_older_analysis_and_the_server_answers_meanwhile(editor):
    editor.edit("test_store.py", TEST)
    editor.edit("notes.py", "")
    editor.type("test_store.py", SLOW_TEST)
    os.kill(job := running_job(editor), signal.SIGSTOP)
    assert editor.request("textDocument/hover", at(editor, "notes.py", 1, 0)) is None
    assert editor.edit("test_store.py", "") == []
    assert not os.path.exists(f"/proc/{job}")


@linux_only
def test_a_crash_of_the_analysis_gives_a_message(editor):
    editor.edit("test_store.py", "")
    editor.type("test_store.py", SLOW_TEST)
    os.kill(running_job(editor), signal.SIGKILL)
    until(editor, "test_store.py", [(None, 1)])
    assert brief(editor.edit("test_store.py", TEST)) == [("CHR001", 5)]
    assert "internal error, so nothing was checked" in messages(editor)[0]


def test_hover_shows_where_a_client_goes_with_and_without_the_flag(editor):
    editor.edit("store.py", SWITCHED)
    verdict, _, *runs = editor.request("textDocument/hover", at(editor, "store.py", 5, 22))["contents"]["value"].split(
        "\n"
    )
    assert verdict.startswith("**proven**: ")
    assert runs == [
        "- Tests, with `UNIT_TEST_MODE`: `default_tenant/a_test` in directory `./data`",
        "- Tests, started without it: `default_tenant/default_database` in directory `./data`",
        "- Production: `default_tenant/default_database` in directory `./data`",
    ]
    assert editor.request("textDocument/hover", at(editor, "store.py", 5, 6)) is None


@pytest.mark.parametrize("text", [f"# unsaved\n{STORE}", SWITCHED.replace("\n", "\r\n")], ids=["CHR001", "CHR005"])
def test_the_fix_clears_the_finding(editor, here, text):
    editor.edit("store.py", text)
    editor.edit("test_store.py", TEST)
    fix = actions(editor, "test_store.py", 5)["Fix"]
    assert {file.name: file.read_text() for file in here.iterdir()} == LEAK
    write(here, {"store.py": text.encode()})
    apply_and_save(editor, fix["edit"])
    assert reported() == []
    assert actions(editor, "test_store.py", 1) == {}


def test_a_fix_that_is_chosen_before_its_proof_is_resolved(editor, here):
    editor.edit("store.py", STORE)
    action = {"title": "Fix", "data": [str(here), "CHR001", ["store.py", 5, 12], ""]}
    apply_and_save(editor, editor.request("codeAction/resolve", action)["edit"])
    assert reported() == []
    editor.edit("store.py", SAFE)
    assert "edit" not in editor.request("codeAction/resolve", action)
    assert "CHR001 was not fixed" in messages(editor)[0]


@pytest.mark.parametrize(
    ("call", "silenced"),
    [
        ('("data")', '("data")  # noqa: CHR001'),
        ('("data")  # noqa: E501 (long)\r\n', '("data")  # noqa: E501, CHR001 (long)\r\n'),
        ('(\\\n"data")\n', '(\\\n"data")  # noqa: CHR001\n'),
    ],
)
def test_noqa(editor, here, call, silenced):
    start = STORE.removesuffix('("data")\n')
    editor.edit("store.py", start + call)
    apply_and_save(editor, actions(editor, "store.py", 5)["Silence"]["edit"])
    assert ((here / "store.py").read_bytes().decode(), reported()) == (start + silenced, [])


def test_no_noqa_is_offered_inside_a_template(here):
    with editor_on(write(here, NODE)) as editor:
        editor.edit("a.test.js", NODE_TEST % "new ChromaClient(); `\n`;")
        assert "Silence" not in actions(editor, "a.test.js", 3)
        editor.edit("a.test.js", NODE_TEST % "new ChromaClient();")
        apply_and_save(editor, actions(editor, "a.test.js", 3)["Silence"]["edit"])
    assert reported() == []


def test_a_linked_workspace_keeps_its_spelling_and_none_of_its_code_runs(here, tmp_path):
    planted = {f"{name}.py": "open('ran', 'w'); raise SystemExit" for name in ("yaml", "libcst", "socket", "pickle")}
    (tmp_path / "a link").symlink_to(write(here, LEAK | planted))
    with editor_on(
        tmp_path / "a link", command=[str(Path(sys.executable).with_name("chroma-lint")), "server"]
    ) as editor:
        editor.edit("test_store.py", TEST)
        until(editor, "store.py", [("CHR001", 5)])
    assert not (here / "ran").exists()


def test_says_how_to_install_the_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("chroma_lint.editor", "lsprotocol"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "lsprotocol", None)
    run = command("server")
    assert (run.status, "[editor]" in run.err) == (2, True)


@linux_only
def test_the_benchmark_runs(here):
    run = process(
        sys.executable, "-m", "benchmarks.editor", write(here, LEAK), "test_store.py", "--edits=2", cwd=REPOSITORY
    )
    assert "| Memory over the last tenth, median | " in run.out, run.err
