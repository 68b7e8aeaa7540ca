"""LangChain's tools and lambdas, and LangGraph's graphs."""

import dataclasses
import inspect
import typing

import _handlers
import _model
import _pydantic
import _web

START, END = "__start__", "__end__"
_ROUNDS = 3


class _Runnable(_web.Open):
    _is_runnable = True

    def __getattr__(self, name):
        describes = name in ("name", "description", "args", "args_schema", "get_graph", "get_state", "aget_state")
        return _web.unmodelled(name) if describes else _web.opaque_part(self, name)

    def __or__(self, other):
        return _handlers.opaque(self, other)

    __ror__ = __or__

    def with_config(self, *arguments, **options):
        return self

    def ainvoke(self, *arguments, **options):
        return self.invoke(*arguments, **options)


def _call(function, given, config, *first):
    """Calls it with what the library injects by name."""
    for name, kind, has_default, default, annotation in _model.parameters(function)[len(first) :]:
        if name == "config" and name not in given and config is not None:
            given[name] = config
        elif name not in given and not has_default and kind not in ("*", "**"):
            given[name] = _model.unknown("LangChain supplies it", doubtful=True)
    return function(*first, **given)


class Tool(_Runnable):
    def __init__(self, function, name):
        self.func = self.coroutine = function
        self.name = name or function.__name__
        _handlers.hold(self, function)

    def invoke(self, input=None, config=None, **options):
        if not _model.is_known(input) or not _model.has_signature(self.func):
            return self.func(**input)
        if not isinstance(input, dict):
            return _call(self.func, {}, config, input)
        return _call(self.func, dict(input["args"] if input.get("type") == "tool_call" else input), config)

    run = arun = __call__ = invoke

    def _run_anything(self):
        _model.may_call("a language model may choose this tool", self.func)


class NamedTool(Tool):
    def __init__(self, name=None, func=None, description=None, *, coroutine=None, **options):
        Tool.__init__(self, func or coroutine, name)

    @classmethod
    def from_function(cls, func=None, *arguments, name=None, coroutine=None, **options):
        return Tool(func or coroutine, name)


class RunnableLambda(_Runnable):
    def __init__(self, func, *arguments, **options):
        self.func = func
        _handlers.hold(self, func)

    def invoke(self, input, config=None, **options):
        return _call(self.func, {}, config, input)

    def _run_anything(self):
        _model.may_call("a chain may get to it", self.func)


def tool(first=None, *arguments, **options):
    if first is None or isinstance(first, str):
        return Tool(arguments[0], first) if arguments else lambda function: Tool(function, first)
    return Tool(first, None)


class ToolNode(_Runnable):
    def __init__(self, tools, **options):
        self._tools = list(tools)
        _handlers.hold(self, *self._tools)

    def _run_anything(self):
        _model.may_call("a language model may choose this tool", *self._tools)

    def invoke(self, *arguments, **options):
        self._run_anything()
        return {"messages": _model.unknown("it is the result of a tool")}


class Send:
    def __init__(self, node, arg):
        self.node, self.arg = node, arg


class Command:
    def __init__(self, *, update=None, goto=(), **options):
        self.update, self.goto = update, goto

    def __class_getitem__(cls, names):
        return cls


class _Paused(BaseException):
    pass


def interrupt(value):
    if _model.unknown("the graph pauses here, unless the test resumes it", doubtful=True):
        raise _Paused
    return _model.unknown("it is the answer to an interrupt")


class StateGraph(_Runnable):
    def __init__(self, state_schema=None, *arguments, **options):
        self._schema = state_schema
        hints = typing.get_type_hints(state_schema) if _model.is_true(isinstance(state_schema, type)) else {}
        noted = {key: hint.__args__[-1] for key, hint in hints.items() if _pydantic.is_annotated(hint)}
        self._reducers = {key: note for key, note in noted.items() if not _model.is_true(not callable(note))}
        _handlers.hold(self, *self._reducers.values())
        self._nodes = {}
        self.nodes = {}
        self._edges = {}
        self._routers = {}

    def add_node(self, node, action=None, **options):
        name, action = (node, action) if isinstance(node, str) else (getattr(node, "name", None) or node.__name__, node)
        self._nodes[name] = action
        self.nodes[name] = _handlers.opaque(action)
        _handlers.hold(self, action)
        return self

    def add_edge(self, start_key, end_key):
        for start in start_key if isinstance(start_key, (list, tuple)) else [start_key]:
            self._edges.setdefault(start, []).append(end_key)
        return self

    def add_sequence(self, nodes):
        pairs = [each if isinstance(each, tuple) else (each.__name__, each) for each in nodes]
        for name, action in pairs:
            self.add_node(name, action)
        for first, second in zip(pairs, pairs[1:]):
            self.add_edge(first[0], second[0])
        return self

    def add_conditional_edges(self, source, path, path_map=None, **options):
        names = {name: name for name in path_map} if isinstance(path_map, (list, tuple)) else path_map
        self._routers.setdefault(source, []).append((path, names))
        _handlers.hold(self, path)
        return self

    def set_entry_point(self, key):
        return self.add_edge(START, key)

    def set_conditional_entry_point(self, path, path_map=None):
        return self.add_conditional_edges(START, path, path_map)

    def set_finish_point(self, key):
        return self

    def compile(self, checkpointer=None, *, interrupt_before=None, interrupt_after=None, **options):
        return _Graph(self, checkpointer is not None, bool(interrupt_before or interrupt_after))

    def _run_anything(self):
        routers = [path for each in self._routers.values() for path, names in each]
        _model.may_call("the graph may get to this node", *self._nodes.values(), *routers)

    def _after(self, name, seen, order):
        """Puts the nodes in an order in which edges lead forward, except those that close a cycle."""
        if name not in seen and (name == START or name in self._nodes):
            seen[name] = True
            for path, names in self._routers.get(name, ()):
                for following in names.values() if names else self._nodes:
                    self._after(following, seen, order)
            for following in self._edges.get(name, ()):
                self._after(following, seen, order)
            order.insert(0, name)
        return order


class _Graph(_Runnable):
    def __init__(self, builder, remembers, may_pause):
        self.builder, self._nodes, self.nodes = builder, builder._nodes, builder.nodes
        self._remembers, self._may_pause = remembers, may_pause
        _handlers.hold(self, builder)

    def _run_anything(self):
        self.builder._run_anything()

    def invoke(self, input=None, config=None, **options):
        is_resumed = input is None or (_model.is_known(input) and isinstance(input, Command))
        if is_resumed or self._may_pause or not _model.is_known(len(self._nodes)):
            self._run_anything()
            return _model.unknown("it is the state of a graph")
        walk = _Walk(self.builder, config, dict(vars(self).get("_saved", ())))
        try:
            walk.go(input)
        except _Paused:
            pass
        if self._remembers:
            self._saved = {key: _model.unknown("an earlier run of the graph may have set it") for key in walk.state}
        return walk.state

    def stream(self, input=None, config=None, **options):
        self.invoke(input, config)
        return _model.unknown("it is streamed from a graph", truth=True)

    astream = astream_events = stream


class _Walk:
    """One run of a graph. Nodes that LangGraph runs side by side run one after the other."""

    def __init__(self, graph, config, state):
        self.graph, self.config, self.state = graph, config, state
        self.due = {name: False for name in graph._nodes}
        schema = graph._schema
        self.is_record = _handlers.is_followed(schema) and dataclasses.is_dataclass(schema)
        self.is_record = self.is_record or (_handlers.is_followed(schema) and issubclass(schema, _pydantic.BaseModel))

    def go(self, input):
        order = self.graph._after(START, {}, [])[1:]
        order += [name for name in self.graph._nodes if name not in order]
        self.merge(input)
        self.leave(START)
        for _ in range(_ROUNDS):
            for name in order:
                is_due, self.due[name] = self.due[name], False
                if is_due:
                    self.visit(name, self.view())
        if any(self.due.values()):
            for name in order:
                if _model.unknown("the graph may get there in a later round than is followed", doubtful=True):
                    self.visit(name, self.view())

    def view(self):
        return self.graph._schema(**self.state) if self.is_record else dict(self.state)

    def run(self, action, state):
        if _model.has_signature(action):
            return _call(action, {}, self.config, state)
        is_runnable = not _model.is_known(action) or isinstance(action, _Runnable)
        return action.invoke(state, self.config) if is_runnable else action(state)

    def visit(self, name, state):
        result = self.run(self.graph._nodes[name], state)
        if _model.is_known(result) and isinstance(result, Command):
            self.merge(result.update)
            self.follow(result.goto, None)
        else:
            self.merge(result)
        self.leave(name)

    def merge(self, update):
        if not _model.is_known(update):
            self.state.update(update)
        elif update is not None:
            for key, value in (update if isinstance(update, dict) else vars(update)).items():
                self.state[key] = self.reduced(key, value)

    def reduced(self, key, value):
        reducer = self.graph._reducers.get(key)
        if reducer is not None and _model.is_true(inspect.isfunction(reducer)) and key in self.state:
            return reducer(self.state[key], value)
        _model.may_call("LangGraph may call it to merge the state", reducer)
        may_be_added = reducer is not None or (_model.is_known(value) and isinstance(value, list))
        return _model.unknown("a reducer may add to it") if may_be_added and key in self.state else value

    def leave(self, name):
        for following in self.graph._edges.get(name, ()):
            self.follow(following, None)
        for path, names in self.graph._routers.get(name, ()):
            self.follow(self.run(path, self.view()), names)

    def follow(self, chosen, names):
        for each in chosen if _model.is_known(chosen) and isinstance(chosen, (list, tuple)) else [chosen]:
            if _model.is_known(each) and isinstance(each, Send):
                self.visit(each.node, each.arg)
                continue
            for key, name in (names or {name: name for name in self.due}).items():
                if name in self.due and each == key:
                    self.due[name] = True
