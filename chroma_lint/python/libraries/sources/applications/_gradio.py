"""Gradio. Its handlers run only once a page is launched or called."""

import _handlers
import _model
import _web

_pages = []


class Component(_web.Open):
    def __init__(self, value=None, *arguments, **options):
        _model.may_call("Gradio may call it for a first value", value if callable(value) else None)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def _listen(self, fn=None, *arguments, **options):
        if fn is None:
            return self
        if _pages:
            _pages[-1]._add(fn)
        return self

    def __call__(self, function):
        """An event that is used as a decorator."""
        self._listen(function)
        return function

    click = submit = change = upload = select = clear = input = load = then = success = tick = like = _listen


class Blocks(Component):
    def __init__(self, *arguments, **options):
        self._functions = {}
        _handlers.hold(self)

    def __enter__(self):
        _pages.append(self)
        return self

    def __exit__(self, *error):
        _pages.pop()
        return False

    def __getattr__(self, name):
        return _web.opaque_part(self, name)

    def _add(self, function):
        self._functions[function] = None
        _handlers.hold(self, function)

    def queue(self, *arguments, **options):
        return self

    def _run_anything(self, *arguments, **options):
        _model.may_call("a visitor of the page may set it off", *self._functions)
        return _model.unknown("it comes from Gradio")

    launch = __call__ = _run_anything


class Interface(Blocks):
    def __init__(self, fn=None, *arguments, **options):
        Blocks.__init__(self)
        self.fn = fn
        self._add(fn)
        if _pages:
            _pages[-1]._add(fn)
