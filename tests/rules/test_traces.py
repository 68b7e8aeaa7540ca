import json

from tests.support.command import command, write

STORE = """
import chromadb

class Store:
    def __init__(self):
        def build():
            chromadb.PersistentClient("data")
        build()

class Service:
    def __init__(self):
        Store()
"""


def notes():
    (finding,) = json.loads(command("check", "--format=json").out)["findings"]
    return [step["note"] for step in finding["trace"]]


def test_a_method_goes_by_its_class(here):
    write(here, {"store.py": STORE, "test_a.py": "import store\ndef test_a():\n    store.Service()\n"})
    assert notes() == [
        "test_a calls Service.__init__()",
        "Service.__init__ calls Store.__init__()",
        "Store.__init__ calls build()",
        "build calls PersistentClient()",
    ]


def test_in_javascript_too(here):
    test = """
        import { test } from "node:test";
        import { ChromaClient } from "chromadb";
        class Store { open() { return new ChromaClient({ host: "db" }); } }
        test("opens", () => new Store().open());
    """
    write(here, {"package.json": '{"scripts": {"test": "node --test"}}', "a.test.mjs": test})
    assert notes() == ["the test calls Store.open()", "Store.open calls ChromaClient()"]


def test_a_guess_is_not_stated_as_a_fact(here):
    test = "import store, vendor\ndef test_a():\n    vendor.later(lambda: store.Store())\n"
    write(here, {"store.py": STORE, "test_a.py": test})
    first, *_, last = notes()
    assert (first, last) == ("test_a may call <lambda>()", "build calls PersistentClient()")
