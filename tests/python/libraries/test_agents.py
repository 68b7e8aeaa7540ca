from importlib.util import find_spec

import pytest

from tests.support.interpreting import interpret


def test_a_tool_gets_its_arguments_by_name_or_alone(agrees):
    source = """
        from langchain_core.tools import tool

        @tool
        def find(word: str, shelf: str = "main"):
            "Finds."
            return f"{shelf}/{word}"

        @tool("count")
        def size(word: str):
            "Counts."
            return len(word)

        result = [find.invoke({"word": "a", "shelf": "b"}), find.invoke("c"), find.func("d"), size.name, size.run("ab")]
    """
    agrees(source, ["b/a", "main/c", "main/d", "count", 2])


GRAPH = """
from typing import TypedDict
from pydantic import BaseModel
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

class Plain(TypedDict, total=False):
    shelf: str
    tries: int

class Checked(BaseModel):
    shelf: str = "default"

result = []

def node(name, **update):
    def run(state):
        result.append(name)
        return update
    return run
"""
GRAPHS = {
    "edges and state": (
        """
graph = StateGraph(Plain)
graph.add_node("last", lambda state: result.append(state["shelf"]))
graph.add_node("first", node("first", shelf="b")).add_node("never", node("never"))
graph.set_entry_point("first")
graph.add_conditional_edges("first", lambda state: state["shelf"], {"a": "never", "b": "last"})
result.append(graph.compile().invoke({"shelf": "a"})["shelf"])
""",
        ["first", "b", "b"],
    ),
    "a model as state, and the config": (
        """
def look(state, config):
    result.extend([state.shelf, config["configurable"]["user"]])

graph = StateGraph(Checked).add_node(look).add_edge(START, "look")
graph.compile().invoke({}, {"configurable": {"user": "me"}})
""",
        ["default", "me"],
    ),
    "a cycle": (
        """
graph = StateGraph(Plain).add_node("try", lambda state: {"tries": state["tries"] + 1}).add_edge(START, "try")
graph.add_conditional_edges("try", lambda state: END if state["tries"] == 2 else "try")
result = graph.compile().invoke({"tries": 0})["tries"]
""",
        2,
    ),
    "commands, sends and subgraphs": (
        """
inner = StateGraph(Plain).add_node("deep", lambda state: result.append(state["shelf"])).add_edge(START, "deep")
graph = StateGraph(Plain).add_node("inner", inner.compile()).add_node("fan", node("fan")).add_edge(START, "pick")
graph.add_node("pick", lambda state: Command(goto="fan", update={"shelf": "a"}))
graph.add_conditional_edges("fan", lambda state: [Send("inner", {"shelf": state["shelf"] + "b"})])
list(graph.compile().stream({}))
""",
        ["fan", "ab"],
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_runs_the_nodes_that_its_edges_lead_to(name, agrees):
    source, expected = GRAPHS[name]
    assert interpret(GRAPH + source).reveal() == expected
    if find_spec("langgraph"):
        agrees(GRAPH + source, expected)
