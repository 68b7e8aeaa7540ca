"""Flask: configuration, routes, blueprints, contexts, and the clients for tests."""

import importlib.util
import inspect
import json
import os
import sys

import _click
import _handlers
import _model
import _routing
import _web

_contexts = []


class _Proxy:
    def __init__(self, part):
        self.__dict__["_part"] = part

    def _get_current_object(self):
        found = _contexts[-1].__dict__.get(self._part) if _contexts else None
        return (
            _model.unknown("it belongs to a Flask context that isn't known", doubtful=True) if found is None else found
        )

    def __getattr__(self, name):
        return getattr(self._get_current_object(), name)

    def __setattr__(self, name, value):
        setattr(self._get_current_object(), name, value)

    def __contains__(self, name):
        return name in self._get_current_object()

    def __getitem__(self, name):
        return self._get_current_object()[name]

    def __setitem__(self, name, value):
        self._get_current_object()[name] = value

    def __delitem__(self, name):
        del self._get_current_object()[name]


current_app = _Proxy("app")
g = _Proxy("g")
request = _Proxy("request")
session = _Proxy("session")


def has_app_context():
    return bool(_contexts)


def has_request_context():
    return bool(_contexts) and _contexts[-1].request is not None


def abort(*arguments, **options):
    raise Exception("the request is aborted")


def url_for(endpoint, **values):
    return current_app._routes.path_of(endpoint)


def stream_with_context(function):
    return function


class _Globals:
    def __contains__(self, name):
        return name in self.__dict__

    def get(self, name, default=None):
        return self.__dict__.get(name, default)

    def pop(self, name, default=None):
        return self.__dict__.pop(name, default)

    def setdefault(self, name, default=None):
        return self.__dict__.setdefault(name, default)


class _Request(_web.Open):
    def __init__(self, message):
        self.method = message.method
        self.path = message.path
        self.args = message.query
        self.form = message.form
        self.headers = message.headers
        self.json = message.body
        self.cookies = message.cookies
        if message.files is not None:
            self.files = _web.Values({key: uploads[0] for key, uploads in message.files.items()})
            self.files.getlist = lambda key: message.files.get(key, [])

    def get_json(self, *arguments, **options):
        return self.json


class _Session(dict):
    permanent = modified = False


class _Context:
    def __init__(self, app, message=None):
        self.app = app
        self.g = _contexts[-1].g if message and _contexts and _contexts[-1].app is app else _Globals()
        self.request = message and _Request(message)
        is_first = message and _model.is_known(message.cookies)
        self.session = _Session() if is_first else _model.unknown("an earlier request may have put it in the session")

    def push(self):
        _contexts.append(self)
        return self

    def pop(self, *error):
        for function in self.app._teardown:
            function(None)
        _contexts.pop()
        return False

    __enter__ = push
    __exit__ = pop


class Config(dict):
    def __init__(self, root_path, defaults=None):
        self.root_path = root_path
        self.update(defaults or {})

    def from_mapping(self, mapping=None, **values):
        self.update(mapping or {}, **values)
        return True

    def from_object(self, obj):
        source = _model.resolve(obj) if isinstance(obj, str) else obj
        for name in dir(source):
            if name.isupper():
                self[name] = getattr(source, name)

    def from_pyfile(self, filename, silent=False):
        path = os.path.join(self.root_path, filename)
        if os.path.isfile(path):
            spec = importlib.util.spec_from_file_location("config", path)
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            self.from_object(module)

    def from_envvar(self, variable_name, silent=False):
        if os.getenv(variable_name):
            self.from_pyfile(os.getenv(variable_name))

    def from_file(self, filename, load, silent=False, text=True):
        path = os.path.join(self.root_path, filename)
        if not silent or os.path.isfile(path):
            self.update(load(open(path)))

    def from_prefixed_env(self, prefix="FLASK", **options):
        for name, text in os.environ.items():
            if not _model.is_known(name):
                self.update(text)
            elif name.startswith(f"{prefix}_"):
                is_literal = _model.is_known(text) and (
                    text in ("true", "false", "null") or text.isdigit() or text[:1] in ("[", "{")
                )
                self[name.removeprefix(f"{prefix}_")] = json.loads(text) if is_literal else text


class AppGroup(_click.Group):
    pass


class Blueprint(_web.Registry):
    prefix = "/"

    def __init__(self, name, import_name=None, *arguments, url_prefix=None, **options):
        self.name = name
        self.url_prefix = url_prefix
        self.cli = AppGroup(options.get("cli_group", name))
        self._routes = _routing.Routes(literals_first=True)
        self._before = {}
        self._after = {}
        self._for_application = {}
        self._optional = {}
        self._blueprints = {}
        _handlers.hold(self, self.cli)

    def add_url_rule(self, rule, endpoint=None, view_func=None, *, methods=None, **options):
        self.route(rule, methods or getattr(view_func, "methods", ["GET"]), endpoint=endpoint, **options)(view_func)

    def register_blueprint(self, blueprint, *, url_prefix=None, **options):
        if not _handlers.is_followed(blueprint):
            self._keep(self._optional, blueprint)
            return
        self._routes.include(url_prefix or blueprint.url_prefix or "", blueprint._routes, blueprint)
        self._keep(self._blueprints, blueprint)
        if blueprint.cli.name is None:
            self.cli.commands.update(blueprint.cli.commands)
        else:
            self.cli.add_command(blueprint.cli)

    def before_request(self, f):
        return self._keep(self._before, f)

    def before_app_request(self, f):
        return self._keep(self._for_application, f)

    def after_request(self, f):
        return self._keep(self._after, f)

    def _may_run(self, f):
        return self._keep(self._optional, f)

    def errorhandler(self, *arguments):
        return self._may_run

    def register_error_handler(self, kind, f):
        self._may_run(f)

    before_first_request = before_request
    teardown_request = after_request
    after_app_request = teardown_app_request = context_processor = record = record_once = _may_run
    app_errorhandler = template_filter = errorhandler

    def _everywhere(self):
        return [self, *[each for blueprint in self._blueprints for each in blueprint._everywhere()]]

    def _run_anything(self):
        application = Flask("")
        application.register_blueprint(self)
        application._run_anything()


class _Core:
    """`wsgi_app`, which middleware is put around."""

    def __init__(self, app):
        self._app = app
        _handlers.hold(self, app)

    def __call__(self, environ, *arguments):
        self._app._serve(environ)

    def _run_anything(self):
        self({})


class Flask(Blueprint):
    def __init__(
        self, import_name, *arguments, instance_path=None, instance_relative_config=False, root_path=None, **options
    ):
        Blueprint.__init__(self, import_name)
        file = getattr(sys.modules.get(import_name), "__file__", None)
        self.root_path = root_path or (os.path.dirname(file) if file else os.getcwd())
        self.instance_path = instance_path or os.path.join(os.getcwd(), "instance")
        directory = self.instance_path if instance_relative_config else self.root_path
        self.config = Config(directory, {"TESTING": False, "DEBUG": False, "SECRET_KEY": None})
        self.extensions = {}
        self.logger = self.json = self.url_map = self.jinja_env = _model.unknown("it belongs to Flask")
        self._teardown = {}
        self.wsgi_app = _Core(self)

    @property
    def testing(self):
        return self.config["TESTING"]

    @testing.setter
    def testing(self, value):
        self.config["TESTING"] = value

    @property
    def debug(self):
        return self.config["DEBUG"]

    @debug.setter
    def debug(self, value):
        self.config["DEBUG"] = value

    def teardown_appcontext(self, f):
        return self._keep(self._teardown, f)

    def app_context(self):
        return _Context(self)

    def test_request_context(self, path="/", *, method="GET", **options):
        recorder, messages = _web.Client(None), []
        recorder._deliver = messages.append
        recorder.request(method, path, **options)
        return _Context(self, messages[0])

    def test_client(self, *arguments, **options):
        return _Client(self)

    def test_cli_runner(self, **options):
        return _CliRunner(self)

    def run(self, *arguments, **options):
        self._run_anything()

    def _run_anything(self):
        self({})

    def __call__(self, environ, *arguments):
        _web.deliver(self.wsgi_app, environ)

    def _serve(self, environ):
        message = _web.message_in(environ)
        blueprints = self._everywhere()

        def answer(view, through, parameters):
            hooks = [hook for each in blueprints for hook in each._for_application]
            for hook in [*self._before, *hooks, *[hook for each in through for hook in each._before]]:
                if hook() is not None:
                    return
            _respond(view.function(**{**(view.options.get("defaults") or {}), **parameters}))

        def serve(view, through, parameters):
            """An error becomes a response too."""
            _handlers.survive(answer, view, through, parameters)
            for hook in [hook for each in (self, *through) for hook in each._after]:
                hook(_model.unknown("it is a response", truth=True))

        def unmatched():
            serve(_web.Open(function=dict, options={}), [], {})

        with _Context(self, message):
            _handlers.survive(self._routes.dispatch, message.method, message.path, serve, unmatched, self)
            for each in blueprints:
                _model.may_call("Flask may call it", *each._optional)


def _respond(response):
    if _model.is_known(response) and (inspect.isgenerator(response) or inspect.isasyncgen(response)):
        list(response)


class _Client(_web.Client):
    def open(self, path="/", *, method="GET", **options):
        return self.request(method, path, **options)

    def set_cookie(self, *arguments, **options):
        self._has_cookies = True
        return _model.unknown("it belongs to Flask")

    session_transaction = set_cookie


class _CliRunner(_click.CliRunner):
    def __init__(self, app):
        _click.CliRunner.__init__(self)
        self.app = app

    def invoke(self, cli=None, args=None, **options):
        with self.app.app_context():
            return _click.CliRunner.invoke(self, cli or self.app.cli, args, **options)


class View:
    _model_calls = f"{_web.METHODS} dispatch_request"
    methods = None
    decorators = ()

    @classmethod
    def as_view(cls, name, /, *class_args, **class_keywords):
        def view(**parameters):
            return cls(*class_args, **class_keywords).dispatch_request(**parameters)

        for decorator in cls.decorators:
            view = decorator(view)
        return _ClassView(view, cls)


class _ClassView:
    def __init__(self, view, cls):
        self._view = view
        self.view_class = cls
        self.methods = cls.methods

    def __call__(self, **parameters):
        return self._view(**parameters)


class MethodView(View):
    def dispatch_request(self, **parameters):
        return _web.call_by_method(self, request.method, **parameters)


class Api(_web.Open):
    def __init__(self, app=None, prefix="", **options):
        self._blueprint = Blueprint(None, url_prefix=prefix)
        if app is not None:
            self.init_app(app)

    def init_app(self, app):
        app.register_blueprint(self._blueprint)

    def add_resource(self, resource, *urls, resource_class_args=(), resource_class_kwargs=None, **options):
        for url in urls:
            view = resource.as_view("", *resource_class_args, **(resource_class_kwargs or {}))
            self._blueprint.add_url_rule(url, view_func=view)
