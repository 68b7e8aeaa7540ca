"""pluggy. Of the plugins that entry points name, only the project's own are known."""

import importlib.metadata
import inspect

import _handlers
import _model
import _web


class HookspecMarker:
    _suffix = "_spec"

    def __init__(self, project_name):
        self.project_name = project_name

    def __call__(self, function=None, **options):
        def mark(function):
            setattr(function, self.project_name + self._suffix, options)
            return function

        return mark if function is None else mark(function)


class HookimplMarker(HookspecMarker):
    _suffix = "_impl"


def _functions_of(holder):
    """By name, without running any property."""
    kind = holder if inspect.isclass(holder) else type(holder)
    found = {}
    for owner in [holder] if inspect.ismodule(holder) else [*reversed(kind.__mro__[:-1]), holder]:
        for name, value in vars(owner).items():
            function = value.__func__ if _model.is_true(isinstance(value, (staticmethod, classmethod))) else value
            if _model.is_known(function) and inspect.isfunction(function):
                found[name] = function
    return found


class HookImpl:
    def __init__(self, plugin, plugin_name, function, options):
        self.plugin = plugin
        self.plugin_name = plugin_name
        self.function = function
        self.opts = options
        self._wraps = options.get("wrapper") or options.get("hookwrapper")

    def _call(self, given):
        parameters = _model.parameters(self.function)
        return self.function(
            *[given[name] for name, kind, has_default, *_ in parameters if kind == "either" and not has_default]
        )


class Result:
    excinfo = exception = None

    def __init__(self, result):
        self._result = result

    def get_result(self):
        return self._result

    def force_result(self, result):
        self._result = result


def _resume(wrapper, result, options):
    outcome = Result(result)
    try:
        wrapper.send(result if options.get("wrapper") else outcome)
    except StopIteration:
        pass
    return (
        _model.unknown("a hook's wrapper returns it", doubtful=True, lost=True)
        if options.get("wrapper")
        else outcome._result
    )


class HookCaller(_web.Open):
    def __init__(self, name, manager):
        self.name = name
        self._manager = manager
        self._options = {}
        self._implementations = {}
        self._history = []

    def _add(self, implementation):
        self._implementations[implementation] = None
        _handlers.hold(self, implementation.function)
        for callback, given in self._history:
            self._report(callback, self._run([implementation], given))

    def get_hookimpls(self):
        """The last is called first."""
        plain = list(self._implementations)
        late = [each for each in plain if each.opts.get("trylast")]
        early = [each for each in plain if each.opts.get("tryfirst") and each not in late]
        ordered = [*reversed(late), *[each for each in plain if each not in late and each not in early], *early]
        return [*[each for each in ordered if not each._wraps], *[each for each in ordered if each._wraps]]

    def __call__(self, **given):
        _model.may_call("it is in a plugin that isn't followed", *self._manager._unfollowed)
        return self._run(self.get_hookimpls(), given)

    def _run(self, implementations, given):
        stops_at_first = self._options.get("firstresult")
        results, wrappers = [], []
        for implementation in reversed(implementations):
            result = implementation._call(given)
            if implementation._wraps:
                next(result, None)
                wrappers.insert(0, (result, implementation.opts))
            elif result is not None:
                results.append(result)
                if stops_at_first:
                    break
        outcome = (results[0] if results else None) if stops_at_first else results
        for wrapper, options in wrappers:
            outcome = _resume(wrapper, outcome, options)
        return outcome

    def _report(self, callback, results):
        for result in results if callback else ():
            callback(result)

    def call_historic(self, result_callback=None, kwargs=None):
        self._history.append((result_callback, kwargs or {}))
        self._report(result_callback, self(**(kwargs or {})))

    def call_extra(self, methods, kwargs):
        return self._run([*self.get_hookimpls(), *[HookImpl(None, "", each, {}) for each in methods]], kwargs)

    def _run_anything(self):
        _model.may_call("pluggy may call it", *[each.function for each in self._implementations])


class HookRelay:
    def __init__(self, manager):
        self._manager = manager

    def __getattr__(self, name):
        _web.unmodelled(name)
        return self._caller(name)

    def _caller(self, name):
        if name not in vars(self):
            setattr(self, name, HookCaller(name, self._manager))
        return getattr(self, name)


class PluginManager(_web.Open):
    def __init__(self, project_name):
        self.project_name = project_name
        self.hook = HookRelay(self)
        self._plugins = {}
        self._blocked = {}
        self._unfollowed = {}

    def add_hookspecs(self, module_or_class):
        for name, function in _functions_of(module_or_class).items() if _model.is_known(module_or_class) else ():
            options = vars(function).get(self.project_name + "_spec")
            if options is not None:
                self.hook._caller(name)._options = options

    def parse_hookimpl_opts(self, plugin, name):
        function = getattr(plugin, name)
        return vars(getattr(function, "__func__", function)).get(self.project_name + "_impl")

    def register(self, plugin, name=None):
        if name in self._blocked:
            return None
        _handlers.hold(self, plugin)
        if not _model.is_known(plugin):
            self._unfollowed[plugin] = None
            return name
        name = name or self.get_canonical_name(plugin)
        self._plugins[plugin] = name
        for attribute in _functions_of(plugin):
            options = self.parse_hookimpl_opts(plugin, attribute)
            if options is not None:
                implementation = HookImpl(plugin, name, getattr(plugin, attribute), options)
                self.hook._caller(options.get("specname") or attribute)._add(implementation)
                _handlers.hold(self, implementation.function)
        return name

    def load_setuptools_entrypoints(self, group, name=None):
        for entry in importlib.metadata.entry_points(group=group):
            if _model.is_known(entry) and name in (None, entry.name) and not self.has_plugin(entry.name):
                self.register(entry.load(), entry.name)
        return _model.unknown("it counts the plugins that are installed")

    def unregister(self, plugin=None, name=None):
        plugin = self.get_plugin(name) if plugin is None else plugin
        self._plugins.pop(plugin, None)
        for caller in vars(self.hook).values():
            for each in list(caller._implementations) if isinstance(caller, HookCaller) else ():
                if each.plugin is plugin:
                    del caller._implementations[each]
        return plugin

    def set_blocked(self, name):
        self.unregister(name=name)
        self._blocked[name] = None

    def is_blocked(self, name):
        return name in self._blocked

    def get_canonical_name(self, plugin):
        is_named = inspect.ismodule(plugin) or inspect.isclass(plugin)
        return plugin.__name__ if is_named else _model.unknown("it is the id of a plugin", truth=True)

    def get_name(self, plugin):
        return self._plugins.get(plugin)

    def get_plugin(self, name):
        return next((plugin for plugin, own in self._plugins.items() if _model.is_known(own) and own == name), None)

    def has_plugin(self, name):
        return self.get_plugin(name) is not None

    def is_registered(self, plugin):
        return plugin in self._plugins

    def get_plugins(self):
        return set(self._plugins)

    def list_name_plugin(self):
        return [(name, plugin) for plugin, name in self._plugins.items()]

    def subset_hook_caller(self, name, remove_plugins):
        caller = self.hook._caller(name)
        return lambda **given: caller._run([i for i in caller.get_hookimpls() if i.plugin not in remove_plugins], given)

    def _run_anything(self):
        for caller in vars(self.hook).values():
            if isinstance(caller, HookCaller):
                caller._run_anything()
