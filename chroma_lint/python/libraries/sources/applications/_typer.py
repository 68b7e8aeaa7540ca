"""Typer, which turns functions' signatures into Click's commands when the application runs."""

import _click
import _handlers
import _model
import _pydantic
import _web


class Option:
    def __init__(self, *values, **options):
        self.values = values
        self.options = options


class Argument(Option):
    pass


def _parameter(field, is_annotated, marker):
    values, options = (marker.values, dict(marker.options)) if marker else ((), {})
    if marker is None or is_annotated:
        default, names = ... if field.is_required() else field.default, values
    else:
        default, names = values[0] if values else options.get("default", ...), values[1:]
    default = options.get("default_factory", default)
    settings = {"type": field.annotation, "envvar": options.get("envvar"), "prompt": options.get("prompt")}
    settings.update({"required": True} if default is ... else {"default": default})
    if "callback" in options:
        settings["callback"] = lambda context, parameter, value: _call_back(options["callback"], context, value)
    is_list = field.type_name.lower() == "list"
    if is_list:
        settings["type"] = None
    if isinstance(marker, Argument) or (marker is None and default is ...):
        return _click.Argument([field.name], nargs=-1 if is_list else 1, **{"required": False, **settings})
    spelt = field.name.replace("_", "-")
    is_flag = field.type_name == "bool" or default is True or default is False
    names = names or [f"--{spelt}/--no-{spelt}" if is_flag else f"--{spelt}"]
    option = _click.Option(
        [field.name, *names], is_flag=is_flag, multiple=is_list, count=options.get("count", False), **settings
    )
    option.flag_value = True
    return option


def _call_back(callback, context, value):
    parameters = _model.parameters(callback)
    given = [
        context if each[4] is _click.Context else _model.unknown("it describes a parameter") for each in parameters[:-1]
    ]
    return callback(*given, value) if parameters else callback()


def _command(cls, name, function, **options):
    parameters, contexts = [], []
    for parameter, kind, has_default, default, annotation in _model.parameters(function):
        field = _pydantic.describe(parameter, default if has_default else ..., annotation)
        markers = [each for each in field.notes if _model.is_known(each) and isinstance(each, Option)]
        if field.kind is _click.Context:
            contexts.append(parameter)
        elif kind not in ("*", "**"):
            marker = markers[0] if markers else None
            parameters.append(_parameter(field, marker is not default, marker))

    def run(**values):
        return function(**values, **dict.fromkeys(contexts, _click.get_current_context()))

    return cls(name=name, callback=function and run, params=parameters, **options)


class _Group(_click.Group):
    def get_command(self, ctx, cmd_name):
        make = self._makers.get(cmd_name)
        return make and make()


class Typer:
    def __init__(self, *, name=None, callback=None, invoke_without_command=False, context_settings=None, **options):
        self._name = name
        self._callback = callback
        self._options = {"invoke_without_command": invoke_without_command, "context_settings": context_settings}
        self._makers = {}
        self._is_group = False
        _handlers.hold(self, callback)

    __getattr__ = _web.opaque_part

    def command(self, name=None, *, context_settings=None, **options):
        def decorator(function):
            spelt = name or function.__name__.lower().replace("_", "-")
            self._makers[spelt] = lambda: _command(_click.Command, spelt, function, context_settings=context_settings)
            _handlers.hold(self, function)
            return function

        return decorator

    def callback(self, *arguments, **options):
        def decorator(function):
            self._callback = function
            self._options.update({name: options[name] for name in self._options if name in options})
            _handlers.hold(self, function)
            return function

        return decorator

    def add_typer(self, typer_instance, *, name=None, **options):
        self._is_group = True
        typer_instance.callback(**options)(options.get("callback", typer_instance._callback))
        _handlers.hold(self, typer_instance)
        if name or typer_instance._name:
            self._makers[name or typer_instance._name] = lambda: typer_instance._group(name or typer_instance._name)
        else:
            self._makers.update(typer_instance._makers)

    def _group(self, name):
        group = _command(_Group, name, self._callback, **self._options)
        group._makers = self._makers
        _handlers.hold(group, self)
        return group

    def _run_anything(self):
        get_command(self)._run_anything()

    def __call__(self, *args, **keywords):
        return get_command(self)(*args, **keywords)


def get_command(typer_instance):
    if not _handlers.is_followed(typer_instance):
        return typer_instance
    makers = list(typer_instance._makers.values())
    if typer_instance._is_group or typer_instance._callback is not None or len(makers) != 1:
        return typer_instance._group(typer_instance._name)
    return makers[0]()


def run(function):
    _command(_click.Command, None, function)()


class CliRunner(_click.CliRunner):
    def invoke(self, app, *args, **keywords):
        return _click.CliRunner.invoke(self, get_command(app), *args, **keywords)
