"""The census alone, with no run to make up for it. A comment marks each call (`site`) and each `reference`."""

import re
from textwrap import dedent

import pytest

from chroma_lint.chroma.python.census import Census
from chroma_lint.engine.codebase import Codebase, FrontEnd
from chroma_lint.project.discovery import load_root
from chroma_lint.python.syntax.read import read
from chroma_lint.python.syntax.scan import scan
from tests.support.command import write

PROJECTS = {
    "aliases": """
        import chromadb as vectors
        import chromadb.api.client
        from chromadb import HttpClient as Remote
        from chromadb.api.async_client import AsyncClient as Later

        Local = vectors.PersistentClient
        vectors.Client()  # site
        Remote()  # site
        Later.create()  # site
        chromadb.api.client.Client()  # site
        vectors.AdminClient()

        def pick(remote):
            make = Remote if remote else Local
            again = make
            return again()  # site
    """,
    "imports in functions": """
        import importlib, pytest

        def load():
            global db
            import chromadb as db

        def connect():
            db.Client()  # site
            importlib.import_module("chromadb").Client()  # site
            module = pytest.importorskip("chromadb")
            module.Client()  # site

        class Store:
            def load(self):
                import chromadb
                self.library = chromadb

            def connect(self):
                return self.library.Client()  # site
    """,
    "a library that is handed around": {
        "loaded.py": "from helpers import need\ndb = need('chromadb')\ndb.Client()  # site",
        "given.py": "import other\ndef open(lib):\n    lib.PersistentClient()  # site\n    other.PersistentClient()",
        "named.py": "KINDS = {'chroma': 'langchain_chroma:Chroma'}  # reference",
        "test_it.py": "from unittest.mock import patch\npatch('chromadb.HttpClient')",
    },
    "re-exports": {
        "pkg/compat.py": "import chromadb as db\nfrom chromadb import Client as Open",
        "pkg/__init__.py": "from .compat import Open as Connect, db",
        "other/__init__.py": "from pkg import db",
        "by_name.py": "from pkg import Connect as go\ngo()  # site",
        "by_module.py": "import pkg\npkg.Connect()  # site",
        "by_library.py": "from other import db\ndb.Client()  # site",
        "pkg/sibling.py": "from . import Connect\nConnect()  # site",
    },
    "star imports": {
        "first.py": "from chromadb import *\nOpen = Client",
        "second.py": "from first import *",
        "third.py": "from second import *\nClient()  # site\nOpen()  # site",
        "fourth.py": "from second import HttpClient\nHttpClient()  # site",
    },
    "subclasses": {
        "base.py": """
            from langchain_chroma import Chroma

            class Plain(Chroma):
                @classmethod
                def open(cls):
                    return cls(persist_directory="db")  # site

            class Own(Chroma):
                def __init__(self):
                    super().__init__(persist_directory="db")  # site

            class Older(Chroma):
                def __init__(self):
                    Chroma.__init__(self)  # site
        """,
        "use.py": """
            from base import Own, Plain

            class Deeper(Plain):
                pass

            class DeeperOwn(Own):
                def __init__(self):
                    super().__init__()

            Deeper()  # site
            Plain.from_texts([])  # site
            Own()
            Own.from_texts([])  # site
        """,
    },
    "getattr": """
        import chromadb as db

        def connect(kind):
            getattr(db, "HttpClient")()  # site
            make = getattr(db, "Client", None)
            make()  # site
            getattr(db, "__version__")
            getattr(kind, kind)()

        def pick(kind):
            return getattr(db, kind)()  # reference
    """,
    "constructors as values": """
        import functools
        import chromadb

        KINDS = {"disk": chromadb.PersistentClient}  # reference
        KINDS["http"] = chromadb.HttpClient  # reference
        later = functools.partial(chromadb.HttpClient, "host")  # reference

        def connect(make=chromadb.Client):  # reference
            return make()

        def pick(remote):
            return chromadb.HttpClient if remote else None  # reference

        class Called:
            make = chromadb.HttpClient  # reference

            def connect(self):
                return self.make()  # site

        class CalledElsewhere:
            factory = chromadb.HttpClient  # reference
    """,
    "constructors as types": """
        from typing import Union, cast
        from unittest.mock import Mock
        from langchain_chroma import Chroma

        Either = Union[Chroma, None]

        class Options:
            Chroma = Chroma

        def check(store: Chroma) -> Chroma:
            assert isinstance(store, Chroma)
            return Mock(spec=Chroma) or cast(Chroma, store)
    """,
    "wrappers that are handed a client": """
        from langchain_chroma import Chroma

        def wrap(client):
            Chroma(client=client)
            Chroma(client=None)  # site
            Chroma(client=client, persist_directory="db")  # site
            made = connect()
            Chroma(client=made, persist_directory="db")
    """,
    "a ChromaClient that builds a known client": {
        "own.py": """
            import chromadb

            class ChromaClient:
                def __init__(self):
                    self.inner = chromadb.HttpClient()  # site
        """,
        "use.py": "from own import ChromaClient\nChromaClient()",
    },
    "a ChromaClient that speaks to the server itself": {
        "own.py": "class ChromaClient:\n    pass",
        "use.py": "from own import ChromaClient as Store\nStore()  # site",
        "vendored.py": "import vendor\nvendor.ChromaClient()  # site",
    },
    "described constructors": {
        "chroma-lint.toml": """
            [[constructors]]
            names = ["acme.open_store", "app.store.Store"]
            stores = [{ kind = "server", at = "host" }]
        """,
        "app/__init__.py": "",
        "app/store.py": "class Store:\n    pass\n\ndefault = Store()  # site",
        "app/near.py": "from .store import Store\nStore()  # site",
        "use.py": "import acme\nfrom app.store import Store\nacme.open_store()  # site\nStore()  # site",
    },
    "other things of the same names": {
        "store.py": """
            import chromadb, httpx
            from elsewhere import Chroma, HttpClient

            class Memory:
                pass

            chromadb.Client()  # site
            httpx.Client()
            httpx.AsyncClient.create()
            HttpClient()
            Chroma.from_texts([])  # site
            Memory()
        """,
        "own.py": "class PersistentClient:\n    pass",
        "use.py": "import store\nfrom own import PersistentClient\nPersistentClient()",
    },
}


def census_of(root, files):
    read_paths = []

    def reading(data, path):
        read_paths.append(path)
        return read(data, path)

    codebase = Codebase(load_root(write(root, files)), {".py": FrontEnd("python", scan, reading)})
    return Census(codebase).sites, read_paths


@pytest.mark.parametrize("name", PROJECTS)
def test_it_lists_exactly_the_marked_places(name, tmp_path):
    files = PROJECTS[name] if isinstance(PROJECTS[name], dict) else {"store.py": PROJECTS[name]}
    expected = [
        (path, number, found[1])
        for path, text in sorted(files.items())
        for number, line in enumerate(dedent(text).splitlines(), 1)
        if (found := re.search(r"# (site|reference)$", line))
    ]
    sites, _ = census_of(tmp_path, files)
    assert [(each.place.path, each.place.line, "site" if each.is_call else "reference") for each in sites] == expected


def test_it_parses_no_file_that_only_uses_a_store(tmp_path):
    files = {
        "store.py": "import chromadb\n\ndef connect():\n    return chromadb.Client()",
        "web.py": '"""Client of the API."""\nimport httpx, store\nhttpx.Client()\nstore.connect().create()',
        "typed.py": "from chromadb.api import ClientAPI\nfrom langchain.chains import Memory",
    }
    assert census_of(tmp_path, files)[1] == ["store.py"]
