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


PROJECTS = {
    "a graph that is only built": agent("assert agent.graph.get_graph()"),
    "a graph that is run": agent("agent.graph.invoke({'messages': []})", "unproven", "violation"),
    "a graph that is run in a batch": agent("agent.graph.batch([{}])", "unproven", "unproven"),
    "a tool that is invoked": agent("agent.search.invoke({'word': 'a'})", "violation"),
    "a ready-made agent": agent("list(agent.ready_made.stream({}))", "unproven"),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_every_site_gets_its_verdict(name, here, monkeypatch):
    write(here, PROJECTS[name])
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    expected = {
        f"{path}:{number}": found[1]
        for path, text in PROJECTS[name].items()
        for number, line in enumerate(dedent(text).splitlines(), 1)
        if (found := re.search(r"# (\w+)$", line))
    }
    sites = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
    assert {f"{site['path']}:{site['line']}": site["verdict"] for site in sites} == expected, sites
