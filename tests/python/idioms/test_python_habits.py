"""Habits of public projects, each cut down to a few lines. A comment gives each site's verdict."""

import json
import re
from textwrap import dedent

import pytest

from tests.support.command import command, write

AGENT = """
    import chromadb
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.graph import END, START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition

    @tool
    def search(word):
        return chromadb.PersistentClient("data")  # {tool}

    def retrieve(state):
        chromadb.PersistentClient("data")  # {node}

    model = ChatOpenAI().bind_tools([search])
    builder = StateGraph(MessagesState)
    builder.add_node(retrieve)
    builder.add_node("think", lambda state: {{"messages": [ChatOpenAI().invoke(state["messages"])]}})
    builder.add_node("tools", ToolNode([search]))
    builder.add_edge(START, "retrieve")
    builder.add_edge("retrieve", "think")
    builder.add_conditional_edges("think", tools_condition)
    builder.add_edge("tools", "think")
    graph = builder.compile()
    ready_made = create_react_agent(ChatOpenAI(), [search])
"""


def agent(test, tool="unreached", node="unreached"):
    return {"agent.py": AGENT.format(tool=tool, node=node), "test_it.py": f"import agent\ndef test():\n    {test}"}


def one(source):
    return {"test_it.py": "import chromadb\nfrom unittest.mock import MagicMock, patch\n" + dedent(source)}


def site(urls, test, **more):
    return {
        "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings",
        "settings.py": "ROOT_URLCONF = 'urls'\nINSTALLED_APPS = ['notes']",
        "notes/__init__.py": "",
        "urls.py": urls,
        "test_it.py": test,
        **more,
    }


PROJECTS = {
    "tools and lambdas that are made by a call": one("""
        from langchain_core.runnables import RunnableLambda
        from langchain_core.tools import StructuredTool, Tool
        from langchain_openai import ChatOpenAI

        def idle(word):
            chromadb.PersistentClient("data")  # unreached

        def used(word):
            chromadb.PersistentClient("data")  # violation

        def piped(word):
            chromadb.PersistentClient("data")  # unproven

        parts = [Tool(name="a", func=idle, description=""), RunnableLambda(idle) | ChatOpenAI()]

        def test():
            StructuredTool.from_function(func=used).invoke({"word": "a"})
            (ChatOpenAI() | RunnableLambda(piped)).invoke("a")
    """),
    "a wrapper that is disarmed from underneath": one("""
        from langchain_chroma import Chroma
        from langchain_community.vectorstores import Chroma as Older

        def test():
            with patch.object(Chroma, "__init__", return_value=None):
                Chroma.from_texts([], persist_directory="data")  # proven
            with patch("langchain_chroma.vectorstores.Chroma.from_texts"):
                Chroma.from_texts([], persist_directory="data")  # proven
            with patch("langchain_chroma.vectorstores.chromadb"):
                Chroma(persist_directory="data")  # proven
            with patch("chromadb.PersistentClient"):
                Chroma(persist_directory="data")  # proven
                Chroma(host="chroma.invalid")  # violation
                Older(persist_directory="data")  # violation
            with patch("chromadb.Client"):
                Older(persist_directory="data")  # proven
            with patch("chromadb.PersistentClient", wraps=chromadb.PersistentClient):
                Chroma(persist_directory="data")  # violation
            with patch("langchain_chroma.vectorstores.Chroma"):
                Chroma(persist_directory="data")  # violation
            with patch.dict("sys.modules", chromadb=MagicMock()):
                Older(persist_directory="data")  # proven
                Chroma(persist_directory="data")  # violation
    """),
    "a wrapper that is imported under a stub": one("""
        import sys
        sys.modules["chromadb"] = sys.modules["chromadb.config"] = sys.modules["chromadb.api"] = MagicMock()
        from langchain_chroma import Chroma

        def test():
            Chroma(persist_directory="data")  # proven
    """),
    "a login that needs a cookie": one("""
        from fastapi import Depends, FastAPI, HTTPException, Request
        from fastapi.testclient import TestClient

        app = FastAPI()

        def user(request: Request):
            if not request.cookies.get("token"):
                raise HTTPException(401)

        @app.get("/refused", dependencies=[Depends(user)])
        def refused():
            chromadb.PersistentClient("data")  # unreached

        @app.get("/after-login", dependencies=[Depends(user)])
        def after_login():
            chromadb.PersistentClient("data")  # violation

        @app.get("/given", dependencies=[Depends(user)])
        def given():
            chromadb.PersistentClient("data")  # violation

        def test():
            client = TestClient(app)
            client.get("/refused")
            client.get("/after-login")
            client = TestClient(app)
            client.cookies.set("token", "a")
            client.get("/given")
    """),
    "a wrapper whose client may be None": one("""
        from langchain_chroma import Chroma

        def left_out(client=None):
            Chroma(client=client, persist_directory="data")  # violation

        def given(client=None):
            Chroma(client=client, persist_directory="data")

        def test():
            left_out()
            given(MagicMock())
    """),
    "falling back when a store fails": one("""
        def test(tmp_path):
            try:
                chromadb.PersistentClient(tmp_path).get_or_create_collection("notes")  # proven
            except Exception:
                chromadb.PersistentClient("data")  # unproven
            try:
                chromadb.EphemeralClient().get_collection("notes")  # proven
            except Exception:
                chromadb.PersistentClient("data")  # violation
    """),
    "functions that run on another thread": one("""
        import anyio
        from asgiref.sync import async_to_sync, sync_to_async

        def connect(path):
            chromadb.PersistentClient(path)  # proven

        async def later(path):
            await anyio.to_thread.run_sync(connect, path)
            await sync_to_async(connect)(path)

        def test(tmp_path):
            anyio.run(later, tmp_path)
            async_to_sync(later)(tmp_path)
    """),
    "Gradio pages": one("""
        import gradio as gr

        def idle(word):
            chromadb.PersistentClient("data")  # unreached

        def served(word):
            chromadb.PersistentClient("data")  # unproven

        with gr.Blocks() as built:
            gr.Button("Ask").click(fn=idle).then(idle)
        with gr.Blocks() as launched:
            gr.Textbox().submit(served)

        def test():
            assert gr.ChatInterface(idle)
            launched.queue().launch()
    """),
    "Django REST framework": site(
        """
        import chromadb
        from django.urls import include, path
        from rest_framework import routers, viewsets
        from rest_framework.decorators import action, api_view
        from rest_framework.views import APIView

        class Ask(APIView):
            def post(self, request):
                chromadb.PersistentClient(request.data["path"])  # violation

            def get(self, request):
                chromadb.PersistentClient("data")  # unreached

        @api_view(["GET"])
        def health(request):
            chromadb.PersistentClient("data")  # unreached

        class Notes(viewsets.ViewSet):
            def retrieve(self, request, pk):
                chromadb.PersistentClient("data")  # unreached

            @action(detail=False, methods=["post"])
            def rebuild(self, request):
                chromadb.PersistentClient("data")  # violation

        class Rows(viewsets.ModelViewSet):
            def perform_create(self, serializer):
                chromadb.PersistentClient("data")  # unproven

        class Idle(viewsets.ModelViewSet):
            def perform_create(self, serializer):
                chromadb.PersistentClient("data")  # unreached

        router = routers.DefaultRouter()
        router.register("notes", Notes, basename="note")
        router.register("rows", Rows)
        router.register("idle", Idle)
        urlpatterns = [path("ask/", Ask.as_view()), path("health/", health), path("api/", include(router.urls))]
        """,
        """
        from django.urls import reverse
        from rest_framework.test import APIClient

        def test():
            client = APIClient()
            client.post("/ask/", {"path": "data"})
            client.post(reverse("note-rebuild"))
            client.post("/api/rows/")
        """,
    ),
    "a receiver of a model's signal": site(
        "urlpatterns = []",
        "from notes.models import Note\ndef test(db):\n    Note.objects.create()",
        **{
            "notes/models.py": """
                import chromadb
                from django.db import models
                from django.db.models.signals import post_save
                from django.dispatch import receiver

                class Note(models.Model):
                    pass

                @receiver(post_save, sender=Note)
                def index(sender, **details):
                    chromadb.PersistentClient("data")  # unproven
            """
        },
    ),
    "a graph that is only built": agent("assert agent.graph.get_graph()"),
    "a graph that is run": agent("agent.graph.invoke({'messages': []})", "unproven", "violation"),
    "a graph that is run in a batch": agent("agent.graph.batch([{}])", "unproven", "unproven"),
    "a node that is run by itself": agent("agent.graph.nodes['retrieve'].invoke({})", node="unproven"),
    "a cycle that a language model ends": one("""
        from langchain_openai import ChatOpenAI
        from langgraph.graph import END, START, StateGraph

        def look(state):
            chromadb.PersistentClient(state["path"])  # proven

        def test(tmp_path):
            graph = StateGraph(dict).add_node(look).add_edge(START, "look")
            graph.add_conditional_edges("look", lambda state: "look" if ChatOpenAI().invoke("again?").content else END)
            graph.compile().invoke({"path": tmp_path})
    """),
    "a tool that is invoked": agent("agent.search.invoke({'word': 'a'})", "violation"),
    "a ready-made agent": agent("list(agent.ready_made.stream({}))", "unproven"),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_every_site_gets_its_verdict(name, here, any_size):
    write(here, PROJECTS[name])
    expected = {
        f"{path}:{number}": found[1]
        for path, text in PROJECTS[name].items()
        for number, line in enumerate(dedent(text).splitlines(), 1)
        if (found := re.search(r"# (\w+)$", line))
    }
    sites = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
    assert {f"{site['path']}:{site['line']}": site["verdict"] for site in sites} == expected, sites


def test_a_message_says_only_what_surely_happens_to_the_data(here):
    source = """
        import scheduler

        def test():
            client = chromadb.PersistentClient("data")
            client.list_collections()
            scheduler.every(lambda: client.delete_collection("notes") or chromadb.EphemeralClient())
    """
    write(here, one(source))
    assert "reads from it" in command("check", "--no-cache").out
