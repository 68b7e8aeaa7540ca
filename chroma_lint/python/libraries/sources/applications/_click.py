"""Click. A command line is refused only where it certainly lacks something, which errs towards running the command."""

import contextlib
import functools
import inspect
import os
import shlex
import sys

import _command_line
import _handlers
import _model
import _pydantic
import _web

_contexts = []


class Path:
    def __init__(self, *arguments, path_type=None, resolve_path=False, **options):
        self._type = path_type
        self._resolves = resolve_path

    def convert(self, value):
        value = os.path.abspath(value) if self._resolves else value
        return value if self._type is None else self._type(value)


class Choice:
    def __init__(self, choices, case_sensitive=True):
        self.choices, self.case_sensitive = choices, case_sensitive

    def convert(self, value):
        for choice in self.choices if _model.is_known(value) else ():
            name = choice if isinstance(choice, str) else getattr(choice, "name", str(choice))
            if name == value or (not self.case_sensitive and name.lower() == str(value).lower()):
                return choice
        return value


def Tuple(types):
    return tuple(types)


class _Parameter:
    is_flag = False

    def __init__(
        self,
        name,
        type=None,
        default=None,
        envvar=None,
        callback=None,
        nargs=1,
        multiple=False,
        *,
        required=False,
        prompt=False,
        expose_value=True,
        **options,
    ):
        # A large program has hundreds, so few statements count.
        self.name, self.type, self.default, self.envvar, self.callback = name, type, default, envvar, callback
        self.nargs, self.multiple = (
            len(type) if _model.is_true(isinstance(type, tuple)) else nargs,
            multiple or nargs == -1,
        )
        self.required, self.prompt, self.expose_value = required, prompt, expose_value

    def _convert(self, value):
        if _model.is_true(self.nargs > 1) and value is not None:
            types = self.type if isinstance(self.type, tuple) else [self.type] * self.nargs
            return tuple([_Parameter(None, type)._convert(each) for type, each in zip(types, value)])
        if isinstance(self.type, (Path, Choice)) and _model.is_known(self.type):
            return value if value is None else self.type.convert(value)
        if value is not None and _model.is_true(inspect.isfunction(self.type)) and _model.has_signature(self.type):
            return self.type(value)
        if value is not None and (_model.is_made_by_a_library(self.type) or _model.defines(self.type, "convert")):
            _model.may_call("Click may convert a value with it", self.type)
            return _model.unknown("a type that isn't modelled converts it", doubtful=True)
        return _pydantic.convert(self.type or type(self.default), value)

    def _fallback(self, context):
        names = [self.envvar] if isinstance(self.envvar, str) else list(self.envvar or ())
        if not names and context.auto_envvar_prefix and isinstance(self, Option):
            names = [f"{context.auto_envvar_prefix}_{self.name.upper()}"]
        for name in names:
            value = os.getenv(name)
            if value:
                return [value] if self.multiple else value
        if self.prompt:
            return _model.unknown("it is typed at a prompt")
        default = (context.default_map or {}).get(self.name, self.default)
        return default() if _handlers.is_followed(default) and callable(default) else _model.by_default(default)

    def _value(self, context, given, more):
        value = self._fallback(context) if not given else given if self.multiple else given[-1]
        if not given and _command_line.may_be_given(more, self.is_flag):
            value = _model.unknown("it is given on the command line", doubtful=not self.is_flag)
        if value is None and self.required:
            value = _model.derived(*more) if more else context.fail()
        if self.multiple:
            value = tuple([self._convert(each) for each in value or ()])
        else:
            value = self._convert(value)
        return value if self.callback is None else self.callback(context, self, value)


class Option(_Parameter):
    def __init__(self, param_decls=(), *, is_flag=False, flag_value=None, count=False, **options):
        name, self.opts, self.secondary_opts = _command_line.spellings(param_decls)
        _Parameter.__init__(self, name, **options)
        self.count = count
        self.is_flag = is_flag or count or bool(self.secondary_opts) or flag_value is not None
        if flag_value is not None:
            self.default = flag_value if self.default is True else self.default
        elif self.is_flag and self.default is None and "default" not in options:
            self.default = 0 if count else False
        self.flag_value = flag_value if flag_value is not None else bool(self.secondary_opts) or not self.default

    def _given(self, found):
        given = []
        for spelt, values in found:
            if spelt in self.secondary_opts:
                given.append(False)
            elif spelt in self.opts and self.is_flag:
                given.append(len(given) + 1 if self.count else self.flag_value)
            elif spelt in self.opts and values:
                given.append(values[0] if self.nargs == 1 else tuple(values))
        return given


class Argument(_Parameter):
    def __init__(self, param_decls=(), **options):
        is_required = "default" not in options and options.get("nargs", 1) > 0
        _Parameter.__init__(self, param_decls[0].replace("-", "_").lower(), **{"required": is_required, **options})


class Context(_web.Open):
    def __init__(
        self, command=None, parent=None, info_name=None, obj=None, default_map=None, auto_envvar_prefix=None, **options
    ):
        self.command = command
        self.parent = parent
        self.obj = parent.obj if obj is None and parent is not None else obj
        self.default_map = default_map
        if auto_envvar_prefix is None and parent is not None and parent.auto_envvar_prefix:
            auto_envvar_prefix = f"{parent.auto_envvar_prefix}_{info_name.upper().replace('-', '_')}"
        self.auto_envvar_prefix = auto_envvar_prefix
        self.params = {}
        self.meta = {} if parent is None else parent.meta
        self.invoked_subcommand = None
        self.resilient_parsing = False
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        _contexts.append(self)
        return self

    def __exit__(self, *error):
        self._stack.close()
        _contexts.pop()
        return False

    def with_resource(self, manager):
        return self._stack.enter_context(manager)

    def call_on_close(self, f):
        return self._stack.callback(f)

    def find_root(self):
        return self if self.parent is None else self.parent.find_root()

    def find_object(self, kind):
        return self.obj if isinstance(self.obj, kind) else self.parent and self.parent.find_object(kind)

    def ensure_object(self, kind):
        found = self.find_object(kind)
        if found is None:
            found = self.obj = kind()
        return found

    def invoke(self, callback, /, *args, **keywords):
        if not isinstance(callback, Command):
            return callback(*args, **keywords)
        defaults = {each.name: each.default for each in callback.params if each.expose_value}
        with Context(callback, self, callback.name):
            return callback.callback(*args, **{**defaults, **keywords})

    def forward(self, command, /, *args, **keywords):
        return self.invoke(command, *args, **{**self.params, **keywords})

    def exit(self, *reason):
        raise SystemExit

    fail = abort = exit


def get_current_context(silent=False):
    return _contexts[-1] if _contexts else _model.unknown("it is Click's context")


class Command(_web.Open):
    def __init__(self, name=None, context_settings=None, callback=None, params=None, *arguments, **options):
        self.name = name
        self.context_settings = context_settings or {}
        self.callback = self.__wrapped__ = callback
        self.params = list(params or ())
        _handlers.hold(self, callback, *[each.callback for each in self.params])

    def __call__(self, *args, **keywords):
        return self.main(*args, **keywords)

    def _run_anything(self):
        self.main(list(_model.unknown("the command line isn't known", doubtful=True)), standalone_mode=False)

    def main(self, args=None, prog_name=None, complete_var=None, standalone_mode=True, **extra):
        # A command that stands alone ends the process. Going on instead errs towards reaching more.
        result = _handlers.survive(self._run, sys.argv[1:] if args is None else args, None, extra)
        if standalone_mode:
            _model.may_raise(SystemExit())
        return result

    def _run(self, words, parent, extra):
        with self.make_context(self.name, words, parent=parent, **extra) as context:
            return self.invoke(context)

    def make_context(self, info_name, args, parent=None, **extra):
        context = Context(self, parent, info_name, **{**self.context_settings, **extra})
        _contexts.append(context)
        try:
            self.parse_args(context, args)
        finally:
            _contexts.pop()
        return context

    def parse_args(self, ctx, args):
        self._parse(ctx, args)
        return ctx.args

    def _parse(self, context, words, subcommands=0):
        options = [each for each in self.params if isinstance(each, Option)]
        arguments = [each for each in self.params if not isinstance(each, Option)]
        arities = dict.fromkeys(self.context_settings.get("help_option_names", ["--help"]), 0)
        for each in options:
            arities.update(dict.fromkeys([*each.opts, *each.secondary_opts], 0 if each.is_flag else each.nargs))
        limit = len(arguments) + subcommands if subcommands else None
        found, positionals, context._left, undeclared, more = _command_line.scan(words, arities, limit)
        for spelt, _ in found:
            if not any([spelt in (*each.opts, *each.secondary_opts) for each in options]):
                context.exit()
        for each in self.params:
            if isinstance(each, Option):
                given = each._given(found)
            else:
                taken = max(len(positionals) - len(arguments[arguments.index(each) + 1 :]), 0) if each.multiple else 1
                given, positionals = positionals[:taken], positionals[taken:]
            value = each._value(context, given, more)
            if each.expose_value and (given or context.params.get(each.name) is None):
                context.params[each.name] = value
        context.args = [*positionals, *undeclared]
        context._named = positionals[0] if positionals else _model.derived(*more) if more else None

    def invoke(self, ctx):
        if self.callback is not None:
            return self.callback(**ctx.params)


class Group(Command):
    _may_know_more = False

    def __init__(self, name=None, commands=None, invoke_without_command=False, *, chain=False, **options):
        Command.__init__(self, name, **options)
        self.commands = {}
        self.invoke_without_command = invoke_without_command
        self.chain = chain
        for key, each in commands.items() if isinstance(commands, dict) else [(None, each) for each in commands or ()]:
            self.add_command(each, key)

    def add_command(self, cmd, name=None):
        self.commands[name or cmd.name] = cmd
        _handlers.hold(self, cmd)
        return cmd

    def command(self, name=None, *arguments, **options):
        if callable(name):
            return self.add_command(command(name))
        return lambda function: self.add_command(command(name, *arguments, **options)(function))

    def group(self, name=None, **options):
        if callable(name):
            return self.add_command(group(name))
        return lambda function: self.add_command(group(name, **options)(function))

    def result_callback(self, **options):
        def decorator(function):
            self._result_callback = function
            _handlers.hold(self, function)
            return function

        return decorator

    def get_command(self, ctx, cmd_name):
        return self.commands.get(cmd_name)

    def resolve_command(self, ctx, args):
        return args[0], self.get_command(ctx, args[0]), args[1:]

    def _parse(self, context, words):
        Command._parse(self, context, words, subcommands=1)

    def invoke(self, ctx):
        if ctx._named is None:
            return Command.invoke(self, ctx) if self.invoke_without_command else None
        ctx.invoked_subcommand, chosen, words = self.resolve_command(ctx, [ctx._named, *ctx._left])
        if chosen is None:
            # An option that isn't modelled may have taken the word, or a library's group may know it as an alias.
            if ctx.args[1:] or self._may_know_more:
                _model.may_call("which command runs isn't known", self.callback, *self.commands.values())
            return None
        Command.invoke(self, ctx)
        result = _handlers.survive(_run, chosen, words, ctx)
        if self.chain:
            _model.may_call("a chain of commands may go on to it", *self.commands.values())
        if hasattr(self, "_result_callback"):
            self._result_callback(result, **ctx.params)
        return result


def _run(command, words, parent, **extra):
    if _handlers.is_followed(command):
        return command._run(words, parent, extra)
    _model.may_call("a library's command may call it", command, getattr(command, "callback", None))


class _LibraryGroup(Group):
    _may_know_more = True


def command(name=None, cls=None, *, params=(), **options):
    if callable(name):
        return command(cls=cls)(name)

    def decorator(function):
        spelt = function.__name__.lower().replace("_", "-")
        stem, _, ending = spelt.rpartition("-")
        spelt = stem if stem and ending in ("command", "cmd", "group", "grp") else spelt
        declared = [*params, *getattr(function, "_click_parameters", ())]
        chosen = cls if _handlers.is_followed(cls) else Command
        return chosen(name=name or spelt, callback=function, params=declared, **options)

    return decorator


def group(name=None, cls=None, **options):
    return command(name, Group if cls is None else cls if _handlers.is_followed(cls) else _LibraryGroup, **options)


def _declaring(parameter):
    def decorator(function):
        if isinstance(function, Command):
            function.params.append(parameter)
        else:
            function._click_parameters = [parameter, *getattr(function, "_click_parameters", ())]
        return function

    return decorator


def option(*param_decls, cls=None, **options):
    return _declaring(Option(param_decls, **options))


def argument(*param_decls, cls=None, **options):
    return _declaring(Argument(param_decls, **options))


def version_option(version=None, *param_decls, **options):
    def show(context, parameter, value):
        if value:
            context.exit()

    return option(*(param_decls or ["--version"]), is_flag=True, expose_value=False, callback=show)


def _passing(find):
    def decorator(function):
        @functools.wraps(function)
        def passing(*args, **keywords):
            return function(find(get_current_context()), *args, **keywords)

        return passing

    return decorator


pass_context = _passing(lambda context: context)
pass_obj = _passing(lambda context: context.obj)


def make_pass_decorator(object_type, ensure=False):
    return _passing(lambda context: context.ensure_object(object_type) if ensure else context.find_object(object_type))


class CliRunner(_web.Open):
    def __init__(self, *arguments, env=None, **options):
        self.env = env or {}

    def invoke(self, cli, args=None, input=None, env=None, catch_exceptions=True, color=False, **extra):
        words = shlex.split(args) if isinstance(args, str) else args or []
        with contextlib.ExitStack() as stack:
            for name, value in {**self.env, **(env or {})}.items():
                stack.callback(_model.save_items(os.environ, name))
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
            if _handlers.is_followed(cli):
                _handlers.survive(cli.main, args=words, prog_name=cli.name, **extra)
            else:
                _run(cli, words, None)
        return _model.unknown("it is the result of a command", truth=True)

    @contextlib.contextmanager
    def isolated_filesystem(self, temp_dir=None):
        directory = _model.fresh_path()
        with contextlib.chdir(directory):
            yield directory
