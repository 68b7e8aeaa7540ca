import argparse
import re
import sqlite3
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain

import chromadb
import pytest
from chromadb.api.client import AdminClient, Client

from chroma_lint.runtime import databases
from chroma_lint.runtime.purge import command as purge_command
from tests.support.chroma_server import free_port
from tests.support.command import write


@pytest.fixture
def purge(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        parser = argparse.ArgumentParser()
        purge_command.add_arguments(parser)
        status = purge_command.run(parser.parse_args([str(argument) for argument in arguments]))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def at(server):
    return "--host", server.host, "--port", server.port


def orphans(client, count):
    for number in range(count):
        client.create_collection(f"test{'-_'[number % 2]}{number}")


def test_removes_1300_orphans_and_the_test_databases(purge, server, at, production_is_unchanged):
    orphans(server.client(), 1290)
    orphans(server.client("latest"), 10)
    admin = server.admin()
    for number in range(120):
        admin.create_database(f"test_run_{number}")
    server.client("test_run_0").create_collection("notes").add(ids=["a"], embeddings=[[1.0]])

    status, out, _ = purge(*at, "--yes")
    assert (status, "--pattern 'test-*' would drop 650 of them." in out) == (0, True)
    named = ("--pattern", "test-*", "--pattern", "test_*", "--database", "test_run_*")
    status, out, err = purge(*at, *named)
    assert status == 0
    assert "Would drop 120 databases and 1,300 collections" in out
    assert "would drop collection default_tenant/latest/test-0: matches --pattern 'test-*'\n" in out
    assert "1,200 collections read" in err
    assert (server.client().count_collections(), len(server.databases())) == (1292, 122)

    status, out, err = purge(*at, *named, "--yes")
    assert status == 0
    assert "Dropped 120 databases and 1,300 collections" in out
    assert "1,400 of 1,420 done" in err
    assert server.databases() == ["default_database", "latest"]
    assert sorted(server.contents()) == ["contest_entries", "notes"]
    assert production_is_unchanged()
    assert purge(*at, "--yes")[:2] == (0, f"Nothing to drop in http://127.0.0.1:{server.port}.\n")


def fill(server, *databases):
    for name in databases:
        server.admin().create_database(name)
        server.client(name).create_collection("notes")


def test_keeps_what_only_looks_like_test_data_and_says_how_to_drop_it(purge, server, at):
    fill(server, "ab_testing", "lab_tests", "TestKitchen")
    for name in ("test_scores", "test-plans"):
        server.client().create_collection(name)
    status, out, _ = purge(*at, "--yes")
    assert (status, len(server.databases()), server.client().count_collections()) == (0, 5, 4)
    options = re.findall(r"^kept .*: only its name looks like test data; (--\w+) (\S+) would drop it$", out, re.M)
    assert len(options) == 5
    assert purge(*at, *chain(*options), "--yes")[0] == 0
    assert (server.databases(), sorted(server.contents())) == (
        ["default_database", "latest"],
        ["contest_entries", "notes"],
    )


APP = """\
    import os, chromadb
    def notes():
        return chromadb.HttpClient(database="notes_test" if os.getenv("UNIT_TEST_MODE") else "default_database")
    def experiments():
        return chromadb.HttpClient(database="ab_testing")
    def main():
        notes(), experiments()
"""
SUITE = """\
    import uuid, chromadb, app
    def test_app(): app.main()
    def test_fresh(): chromadb.HttpClient(database=f"test_{uuid.uuid4().hex}").create_collection("notes")
    def test_memory(): chromadb.EphemeralClient(database="memory_test")
    def test_elsewhere(): chromadb.HttpClient("ci.example", database="ci_test")
    def test_reads(): chromadb.HttpClient(database="lab_tests").get_collection("notes").get()
"""
MANY_CALLERS = {
    "db.py": "import chromadb\ndef connect(name): return chromadb.HttpClient(database=name)",
    **{f"job{number}.py": "import db\ndb.connect('default_database')" for number in range(8)},
    "last.py": "import db\ndef run(): db.connect('notes_test')",
}
RANDOM = "test_9f86d081884c7d659a2feaa0c55ad015"
KEPT = {
    "ab_testing": "production opens it at app.py:5",
    "test_kitchen": "tests open names like test_* at test_app.py:3, but maybe not this one",
    "memory_test": "only its name",
    "ci_test": "tests open that name at test_app.py:5, but in ci.example:8000",
    "lab_tests": "tests only read it",
}


def test_drops_the_databases_that_the_project_shows_to_be_its_tests_own(purge, server, at, tmp_path):
    write(tmp_path, {"app.py": APP, "test_app.py": SUITE})
    fill(server, "notes_test", RANDOM, *KEPT)
    status, out, _ = purge(*at, "--yes")
    assert (status, server.databases()) == (0, sorted(["default_database", "latest", *KEPT]))
    assert "dropped database default_tenant/notes_test: tests open it at app.py:3, and production doesn't" in out
    for name, reason in KEPT.items():
        assert f"kept database default_tenant/{name}: {reason}" in out

    purge(*at, "--database", "*test*", "--yes")
    assert server.databases() == ["ab_testing", "default_database"]


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": APP},
        {
            "app.py": APP,
            "test_app.py": SUITE,
            "chroma-lint.toml": "all-code = true",
            "job.py": "import chromadb\nchromadb.HttpClient(database='notes_test')",
        },
        {
            "app.py": APP,
            "test_app.py": SUITE,
            "job.js": "new (require('chromadb').ChromaClient)({database: 'notes_test'})",
        },
        {"app.py": APP, "test_app.py": SUITE, "job.py": "import sys, chromadb\nchromadb.HttpClient(database=input())"},
        {
            "app.py": APP,
            "test_app.py": SUITE,
            "test_job.py": "import job",
            "job.py": "import chromadb\nchromadb.Client(",
        },
        {"app.py": APP, "test_app.py": SUITE, **MANY_CALLERS},
    ],
    ids=["no tests", "all code", "another language", "any name", "unreadable", "one caller of many"],
)
def test_keeps_a_database_that_production_may_use(purge, server, at, tmp_path, any_size, files):
    write(tmp_path, files)
    fill(server, "notes_test", "ab_testing")
    assert purge(*at, "--yes")[0] == 0
    assert {"notes_test", "ab_testing"} < set(server.databases())


@pytest.mark.parametrize(("store", "said"), [("data", "would drop"), ("copy", "kept")])
def test_a_directory_must_be_the_one_that_the_tests_use(purge, tmp_path, store, said):
    write(
        tmp_path, {"test_a.py": "import chromadb\ndef test_a(): chromadb.PersistentClient('data', database='a_test')"}
    )
    with chromadb.PersistentClient(tmp_path / store) as client:
        chromadb.AdminClient(client.get_settings()).create_database("a_test")
    assert purge("--path", store)[1].startswith(f"{said} database default_tenant/a_test")


@pytest.mark.parametrize(("name", "status"), [("default_database", 2), ("default*", 0), ("*", 2)])
def test_never_drops_the_default_database(purge, at, production_is_unchanged, name, status):
    assert purge(*at, "--database", name, "--yes")[0] == status
    assert production_is_unchanged()


def test_looks_only_in_the_tenants_named(purge, server, at):
    admin = server.admin()
    for tenant in ("unit-test", "acme"):
        admin.create_tenant(tenant)
        admin.create_database("default_database", tenant)
        admin.create_database("notes", tenant)
    admin.create_database("test_db")
    status, out, _ = purge(*at, "--tenant", "unit-test", "--database", "notes", "--database", "test_db", "--yes")
    assert (status, "kept database unit-test/default_database: only its name" in out) == (0, True)
    assert server.databases("unit-test") == ["default_database"]
    assert server.databases("acme") == ["default_database", "notes"]
    assert "test_db" in server.databases()


def test_a_mistyped_tenant_stops_it_before_any_drop(purge, server, at):
    server.admin().create_database("test_db")
    status, _, err = purge(*at, "--tenant", "default_tenant", "--tenant", "amce", "--database", "test_db", "--yes")
    assert (status, "can't list the tenant 'amce'" in err) == (2, True)
    assert "test_db" in server.databases()


def test_patterns_and_test_names_can_be_set(purge, server, at, tmp_path):
    (tmp_path / "chroma-lint.toml").write_text('test-names = ["ci-*"]')
    server.admin().create_database("ci-7")
    for name in ("tmp-1", "test-1"):
        server.client().create_collection(name)
    assert purge(*at, "--pattern", "tmp-*", "--yes")[0] == 0
    assert server.databases() == ["default_database", "latest"]
    assert sorted(server.contents()) == ["contest_entries", "notes", "test-1"]


@pytest.mark.parametrize("pattern", ["*", "**", "?*", "???*", "[a-z]*", "[!x]*", "*[]a-z]", "*_*"])
def test_refuses_a_pattern_that_matches_everything(purge, at, production_is_unchanged, pattern):
    status, _, err = purge(*at, "--pattern", "test-*", "--pattern", pattern, "--yes")
    assert (status, "refusing the pattern" in err) == (2, True)
    assert production_is_unchanged()


@pytest.mark.parametrize("pattern", ["*", "default*", "*_tenant"])
def test_refuses_test_names_that_match_production(purge, at, tmp_path, production_is_unchanged, pattern):
    (tmp_path / "chroma-lint.toml").write_text(f'test-names = ["{pattern}"]')
    assert purge(*at, "--yes")[0] == 2
    assert production_is_unchanged()


@pytest.mark.parametrize(
    ("error", "status", "said", "left"),
    [
        (KeyboardInterrupt(), 130, "Run the same command again", 4),
        (RuntimeError("disk full"), 1, "disk full", 1),
    ],
)
def test_can_be_run_again_after_trouble(
    purge, server, at, monkeypatch, production_is_unchanged, error, status, said, left
):
    orphans(server.client(), 6)
    delete, calls = Client.delete_collection, []

    def third_fails(client, name):
        calls.append(name)
        if len(calls) == 3:
            raise error
        delete(client, name)

    monkeypatch.setattr(Client, "delete_collection", third_fails)
    result = purge(*at, "--pattern", "test[-_]*", "--yes")
    assert (result[0], said in result[2], server.client().count_collections()) == (status, True, 2 + left)
    assert purge(*at, "--pattern", "test[-_]*", "--yes")[0] == 0
    assert server.client().count_collections() == 2
    assert production_is_unchanged()


def test_waits_for_a_locked_store_and_accepts_losing_a_race(purge, server, at, monkeypatch):
    server.admin().create_database("test_db")
    delete, errors = AdminClient.delete_database, [RuntimeError("(code: 5) database is locked")]

    def contended(admin, name, tenant):
        if errors:
            raise errors.pop()
        delete(admin, name, tenant)
        delete(admin, name, tenant)

    monkeypatch.setattr(AdminClient, "delete_database", contended)
    assert purge(*at, "--database", "test_db", "--yes")[0] == 0
    assert server.databases() == ["default_database", "latest"]


def test_not_found_is_no_success_while_the_database_is_there(purge, server, at, monkeypatch):
    def proxy_says_no(*_, **__):
        raise RuntimeError("404 Not Found")

    server.admin().create_database("test_db")
    monkeypatch.setattr(AdminClient, "delete_database", proxy_says_no)
    status, _, err = purge(*at, "--database", "test_db", "--yes")
    assert (status, "could not drop database default_tenant/test_db" in err) == (1, True)


def test_a_directory_stays_the_target_whatever_the_environment(purge, server, tmp_path, monkeypatch):
    settings = databases.directory_settings("store")
    with chromadb.Client(settings) as client:
        orphans(client, 3)
        client.create_collection("contest_entries")
        chromadb.AdminClient(settings).create_database("test:123")
    orphans(server.client(), 1)
    with monkeypatch.context() as environment:
        environment.setenv("CHROMA_API_IMPL", databases.HTTP_API)
        environment.setenv("CHROMA_SERVER_HOST", server.host)
        environment.setenv("CHROMA_SERVER_HTTP_PORT", str(server.port))
        status, out, _ = purge("--path", "store", "--pattern", "test[-_]*", "--database", "test:123", "--yes")
    assert (status, out.splitlines()[-1]) == (0, "Dropped 1 database and 3 collections in store.")
    with closing(sqlite3.connect(tmp_path / "store/chroma.sqlite3")) as store:
        assert store.execute("select name from collections").fetchall() == [("contest_entries",)]
    assert "test-0" in server.contents()


def snapshot(directory):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
def test_a_dry_run_changes_no_byte(purge, tmp_path, journal_mode):
    with chromadb.PersistentClient(tmp_path / "store") as client:
        orphans(client, 1)
    with closing(sqlite3.connect(tmp_path / "store/chroma.sqlite3")) as store:
        store.execute(f"pragma journal_mode = {journal_mode}")
    before = snapshot(tmp_path / "store")
    assert "Would drop 0 databases and 1 collection" in purge("--path", "store", "--pattern", "test-*")[1]
    assert snapshot(tmp_path / "store") == before


@pytest.mark.parametrize("confirmation", [[], ["--yes"]])
def test_never_alters_an_older_store(purge, tmp_path, confirmation):
    with chromadb.PersistentClient(tmp_path / "store") as client:
        orphans(client, 1)
    with closing(sqlite3.connect(tmp_path / "store/chroma.sqlite3")) as store, store:
        store.execute("delete from migrations where dir = 'sysdb' and version >= 9")
    before = snapshot(tmp_path / "store")
    status, _, err = purge("--path", "store", "--pattern", "test-*", *confirmation)
    assert (status, "Use the release that wrote the store" in err) == (2, True)
    assert snapshot(tmp_path / "store") == before


@pytest.mark.parametrize("path", ["mistyped", "empty", "other", ""])
def test_creates_no_store_at_a_wrong_path(purge, tmp_path, path):
    for directory in ("empty", "other"):
        (tmp_path / directory).mkdir()
    (tmp_path / "other/chroma.sqlite3").touch()
    status, _, err = purge("--path", path, "--yes")
    assert (status, repr(path) in err) == (2, True)
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["chroma.sqlite3", "empty", "other"]
    assert (tmp_path / "other/chroma.sqlite3").read_bytes() == b""


def test_has_no_default_target(purge):
    with pytest.raises(SystemExit, match="2"):
        purge("--yes")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--host", "127.0.0.1"], "--host needs --port"),
        (["--host", "127.0.0.1", "--port", "70000"], "from 1 to 65535"),
        (["--host", "http://me:s3cret@127.0.0.1", "--port", "1"], "not a URL"),
        (["--path", ".", "--port", "1"], "go with --host"),
    ],
)
def test_bad_targets(purge, arguments, complaint):
    status, _, err = purge(*arguments)
    assert (status, complaint in err, "s3cret" in err) == (2, True, False)


def test_an_unreachable_server(purge):
    status, _, err = purge("--host", "127.0.0.1", "--port", free_port())
    assert (status, "can't reach http://127.0.0.1:" in err) == (2, True)


@contextmanager
def server_that_answers(first, later, body=""):
    """Echoes the request's headers, as careless proxies do."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_response(first if len(seen) == 1 else later)
            self.end_headers()
            self.wfile.write((body or "\n".join(line for line in seen[-1].splitlines() if "s3cret" in line)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port, seen
        server.shutdown()


TOKEN_PROVIDER = {"CHROMA_CLIENT_AUTH_PROVIDER": "chromadb.auth.token_authn.TokenAuthClientProvider"}


@pytest.mark.parametrize(
    ("environment", "header"),
    [
        ({"CHROMA_API_KEY": "s3cret\n"}, "X-Chroma-Token: s3cret"),
        ({"CHROMA_AUTH_TOKEN": "s3cret"}, "Authorization: Bearer s3cret"),
        ({"CHROMA_CLIENT_AUTH_CREDENTIALS": "s3cret", **TOKEN_PROVIDER}, "Authorization: Bearer s3cret"),
    ],
)
@pytest.mark.parametrize(("first", "complaint"), [(401, "refused the login"), (404, "older than"), (200, "***")])
def test_tokens_are_sent_and_never_printed(purge, monkeypatch, environment, header, first, complaint):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with server_that_answers(first, 403) as (port, seen):
        status, out, err = purge("--host", "127.0.0.1", "--port", port)
    assert all(header in headers for headers in seen)
    assert (status, complaint in err, "s3cret" in out + err) == (2, True, False)


def test_a_server_that_cannot_delete_databases(purge):
    with server_that_answers(200, 200, body='"0.5.23"') as (port, _):
        status, _, err = purge("--host", "127.0.0.1", "--port", port)
    assert (status, "runs Chroma 0.5.23, which is too old" in err) == (2, True)


def test_says_how_to_install_the_extra(purge, monkeypatch):
    monkeypatch.setitem(sys.modules, "chromadb", None)
    status, _, err = purge("--host", "127.0.0.1", "--port", free_port())
    assert (status, "[runtime]" in err) == (2, True)


def test_a_chromadb_that_cannot_delete_databases(purge, monkeypatch):
    monkeypatch.delattr(chromadb.AdminAPI, "delete_database")
    status, _, err = purge("--host", "127.0.0.1", "--port", free_port())
    assert (status, "too old to delete databases" in err) == (2, True)
