"""Whole projects. Each site carries its verdict in a comment; `safe` is proven or unreached."""

import json
import re
from textwrap import dedent

import pytest

from tests.support.command import command, write

API = """
    from contextlib import asynccontextmanager
    import chromadb
    from fastapi import APIRouter, Depends, FastAPI, Request
    from app.config import Settings, get_settings

    @asynccontextmanager
    async def lifespan(app):
        app.state.client = chromadb.HttpClient("chroma.invalid")  # {startup}
        yield

    def get_client(settings: Settings = Depends(get_settings)):
        return chromadb.PersistentClient(path=str(settings.chroma_dir))  # {dependency}

    router = APIRouter(prefix="/notes")

    @router.get("/{{name}}")
    def read(name: str, client=Depends(get_client)):
        return client.get_collection(name).count()

    @router.post("/rebuild")
    def rebuild():
        chromadb.HttpClient("chroma.invalid").delete_collection("notes")  # {rebuild}

    def create_app():
        app = FastAPI(lifespan=lifespan)
        app.include_router(router, prefix=get_settings().prefix)
        return app
"""
CONFIG = """
    from functools import lru_cache
    from pathlib import Path
    from pydantic_settings import BaseSettings, SettingsConfigDict

    class Settings(BaseSettings):
        model_config = SettingsConfigDict(env_prefix="NOTES_", env_file=".env")
        chroma_dir: Path = Path(__file__).parent / "data"
        prefix: str = "/api"

    @lru_cache
    def get_settings():
        return Settings()
"""


def fastapi(test, startup="safe", dependency="safe", rebuild="safe"):
    conftest = """
        import pytest
        from fastapi.testclient import TestClient
        from app.api import create_app

        @pytest.fixture
        def client():
            return TestClient(create_app())
    """
    return {
        "app/__init__.py": "",
        "app/config.py": CONFIG,
        "app/api.py": API.format(startup=startup, dependency=dependency, rebuild=rebuild),
        "conftest.py": conftest,
        "test_api.py": "from app.config import Settings, get_settings\n" + dedent(test),
    }


def django(test, view="safe", management="safe"):
    return {
        "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = site_settings",
        "site_settings.py": "INSTALLED_APPS = ['notes']\nROOT_URLCONF = 'notes.urls'\nCHROMA_DIR = './data'",
        "notes/__init__.py": "",
        "notes/urls.py": "from django.urls import path\nfrom . import views\nurlpatterns = [path('find/', views.find)]",
        "notes/views.py": f"""
            import chromadb
            from django.conf import settings

            def find(request):
                chromadb.PersistentClient(settings.CHROMA_DIR)  # {view}
        """,
        "notes/management/commands/wipe.py": f"""
            import chromadb
            from django.core.management.base import BaseCommand

            class Command(BaseCommand):
                def handle(self, **options):
                    chromadb.HttpClient("chroma.invalid")  # {management}
        """,
        "notes/tests.py": test,
    }


def click(test, ingest="safe", wipe="safe"):
    program = f"""
        import chromadb, click

        @click.group()
        def cli():
            pass

        @cli.command()
        @click.option("--store", envvar="STORE", default="./data")
        def ingest(store):
            chromadb.PersistentClient(store)  # {ingest}

        @cli.command()
        def wipe():
            chromadb.HttpClient("chroma.invalid")  # {wipe}

        if __name__ == "__main__":
            cli()
    """
    header = "from click.testing import CliRunner\nfrom tool import cli\n"
    return {"tool.py": program, **({"test_tool.py": header + dedent(test)} if test else {})}


def flask(config, verdict):
    return {
        "web.py": f"""
            import chromadb
            from flask import Flask, current_app
            from flask_cors import CORS

            def create_app(config=None):
                app = Flask(__name__)
                app.config.from_mapping(STORE="./data")
                app.config.update(config or {{}})

                @app.get("/find")
                def find():
                    chromadb.PersistentClient(current_app.config["STORE"])  # {verdict}

                @app.post("/wipe")
                def wipe():
                    chromadb.HttpClient("chroma.invalid")  # safe

                CORS(app)
                return app
        """,
        "test_web.py": f"""
            from web import create_app

            def test_find(tmp_path):
                create_app({config}).test_client().get("/find")
        """,
    }


def configured(config, verdict, conftest="", **files):
    """A project whose one test opens the database that `config.name` holds."""
    store = f"""
        import chromadb, config

        def test():
            chromadb.HttpClient("chroma.invalid", database=config.name)  # {verdict}
    """
    header = "import os\nfrom pydantic import *\nfrom pydantic_settings import BaseSettings\n"
    return {"config.py": header + dedent(config), "test_store.py": store, "conftest.py": conftest, **files}


NAMED = """
    class Settings(BaseSettings, env_file=".env"):
        database: str = "{default}"
        {more}
    name = Settings().database
"""
GUARD = """
        @field_validator("database")
        @classmethod
        def for_tests(cls, value):
            if not value.startswith("test_"):
                raise ValueError(value)
            return value
"""
SWITCH = """
        testing: bool = Field(False, alias="UNIT_TEST_MODE")

        @model_validator(mode="after")
        def switch(self):
            if self.testing:
                self.database = "unit_test"
            return self
"""
SET = "import os\nos.environ['DATABASE'] = 'unit_test'"
PROJECTS = {
    "a field's default": configured(NAMED.format(default="default_database", more=""), "violation"),
    "a default that a variable may replace": configured(NAMED.format(default="test_db", more=""), "unproven"),
    "a variable that the suite sets": configured(NAMED.format(default="default_database", more=""), "safe", SET),
    "a validator that refuses other names": configured(NAMED.format(default="test_db", more=GUARD), "safe"),
    "a validator that reads the flag": configured(NAMED.format(default="default_database", more=SWITCH), "safe"),
    "a committed env file": configured(
        NAMED.format(default="test_db", more=""), "violation", **{".env": "DATABASE=default_database"}
    ),
    "an env file that overrides the suite": configured(
        "import dotenv\ndotenv.load_dotenv(override=True)\nname = os.environ['DATABASE']",
        "violation",
        SET,
        **{".env": "DATABASE=default_database"},
    ),
    "a route's dependency": fastapi("def test(client):\n    client.get('/api/notes/a')", dependency="violation"),
    "settings overridden": fastapi("""
        def test(client, tmp_path):
            client.app.dependency_overrides[get_settings] = lambda: Settings(chroma_dir=tmp_path)
            client.get("/api/notes/a")
    """),
    "a variable set after the settings were cached": fastapi(
        """
        def test(client, tmp_path, monkeypatch):
            monkeypatch.setenv("NOTES_CHROMA_DIR", str(tmp_path))
            client.get("/api/notes/a")
        """,
        dependency="violation",
    ),
    "a variable set and the cache cleared": fastapi("""
        def test(client, tmp_path, monkeypatch):
            monkeypatch.setenv("NOTES_CHROMA_DIR", str(tmp_path))
            get_settings.cache_clear()
            client.get("/api/notes/a")
    """),
    "a patch of a dependency's name": fastapi(
        """
        def test(client, mocker):
            mocker.patch("app.api.get_client")
            client.get("/api/notes/a")
        """,
        dependency="violation",
    ),
    "a lifespan": fastapi("def test(client):\n    with client:\n        pass", startup="violation"),
    "a URL from elsewhere": fastapi(
        "import elsewhere\ndef test(client):\n    client.post(elsewhere.url())", rebuild="unproven"
    ),
    "a URL that no route serves": fastapi("def test(client):\n    assert client.get('/absent').status_code == 404"),
    "a server in a thread": fastapi(
        """
        import threading, uvicorn
        def test(client):
            threading.Thread(target=uvicorn.Server(uvicorn.Config(client.app)).run).start()
        """,
        "violation",
        *["unproven"] * 2,
    ),
    "flask": flask("{'TESTING': True}", "violation"),
    "flask redirected": flask("{'STORE': str(tmp_path)}", "safe"),
    "pytest-flask's client": {
        **flask("", "violation"),
        "test_web.py": """
            import pytest, web

            @pytest.fixture
            def app():
                return web.create_app()

            def test(client):
                client.get("/find")
        """,
    },
    "django's client": django("def test(client):\n    client.get('/find/')", view="violation"),
    "django's settings fixture": django(
        "def test(client, settings, tmp_path):\n    settings.CHROMA_DIR = tmp_path\n    client.get('/find/')"
    ),
    "django's test case": django(
        """
        import tempfile
        from django.core.management import call_command
        from django.test import TestCase, override_settings

        @override_settings(CHROMA_DIR=tempfile.mkdtemp())
        class Finding(TestCase):
            def test(self):
                self.client.get("/find/")
                call_command("wipe")
        """,
        management="violation",
    ),
    "an option's default": click("def test():\n    CliRunner().invoke(cli, ['ingest'])", ingest="violation"),
    "an option given": click("def test(tmp_path):\n    CliRunner().invoke(cli, ['ingest', f'--store={tmp_path}'])"),
    "a command in a child process": click(
        "import subprocess, sys\ndef test():\n    subprocess.run([sys.executable, 'tool.py', 'wipe'])", wipe="violation"
    ),
    "commands without tests": click("", "violation", "violation"),
    "routes without tests": {
        path: text for path, text in fastapi("", *["violation"] * 3).items() if path.startswith("app/")
    },
    "argparse without tests": {
        "tool.py": """
            import argparse, chromadb

            def main():
                parser = argparse.ArgumentParser()
                parser.add_argument("--reset", action="store_true")
                parser.add_argument("--store", default="./data")
                given = parser.parse_args()
                chromadb.PersistentClient(given.store)  # violation
                if given.reset:
                    chromadb.HttpClient("chroma.invalid")  # violation
        """
    },
    "wrappers": {
        "test_stores.py": """
            from langchain_community.vectorstores import Chroma
            from llama_index.vector_stores.chroma import ChromaVectorStore
            from mem0 import Memory

            def test(tmp_path):
                Chroma.from_documents([], None, persist_directory="data")  # violation
                Chroma(persist_directory=str(tmp_path))  # safe
                ChromaVectorStore(persist_dir=str(tmp_path), host="chroma.invalid", port=9)  # violation
                Memory.from_config({"vector_store": {"provider": "chroma", "config": {"path": "db"}}})  # violation
                Memory.from_config({"vector_store": {"provider": "qdrant"}})
        """
    },
    "streamlit": {
        "page.py": """
            import chromadb, streamlit as st

            if st.button("Search"):
                chromadb.PersistentClient("data")  # violation
        """,
        "tests/test_page.py": """
            from streamlit.testing.v1 import AppTest

            def test():
                AppTest.from_file("page.py").run().button[0].click().run()
        """,
    },
    "a container": {
        "test_store.py": """
            import chromadb, pytest
            from testcontainers.chroma import ChromaContainer

            @pytest.fixture(scope="session")
            def server():
                with ChromaContainer() as container:
                    yield container.get_config()

            def test(server):
                chromadb.HttpClient(host=server["host"], port=server["port"])  # safe
        """
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_every_site_gets_its_verdict(name, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, PROJECTS[name]))
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    expected = {
        f"{path}:{number}": found[1]
        for path, text in PROJECTS[name].items()
        for number, line in enumerate(dedent(text).splitlines(), 1)
        if (found := re.search(r"# (\w+)$", line))
    }
    sites = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
    verdicts = {
        f"{site['path']}:{site['line']}": re.sub("^proven|unreached", "safe", site["verdict"]) for site in sites
    }
    assert verdicts == expected, [site["reason"] for site in sites]
