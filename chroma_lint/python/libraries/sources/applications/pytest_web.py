"""The fixtures of pytest-django, pytest-flask, pytest-aiohttp and Celery."""

import _django
import _django_web
import _model
import pytest


class _SettingsWrapper:
    def __init__(self):
        self.__dict__["_undo"] = []

    def __getattr__(self, name):
        return getattr(_django.settings, name)

    def __setattr__(self, name, value):
        self._undo.insert(0, _model.save_attribute(_django.settings, name))
        setattr(_django.settings, name, value)


@pytest.fixture
def settings():
    wrapper = _SettingsWrapper()
    yield wrapper
    for restore in wrapper._undo:
        restore()


@pytest.fixture(scope="session", autouse=True)
def django_test_environment():
    _django.setup()


@pytest.fixture
def client(request):
    if _django.settings_module() is not None:
        return _django_web.Client()
    return request.getfixturevalue("app").test_client()


@pytest.fixture
def live_server(request, django_db_setup):
    """A browser or a plain request may send anything to it."""
    is_djangos = _django.settings_module() is not None
    server = _django_web.Client() if is_djangos else request.getfixturevalue("app").test_client()
    server._run_anything()
    yield _model.unknown("it is a test server", truth=True)
    server._run_anything()


@pytest.fixture
def db(django_db_setup):
    pass


@pytest.fixture
def celery_app(celery_config, celery_parameters, celery_includes, celery_worker_parameters):
    return _model.unknown("it belongs to Celery", truth=True)


transactional_db = pytest.fixture(db.__wrapped__, name="transactional_db")
celery_worker = pytest.fixture(celery_app.__wrapped__, name="celery_worker")
celery_session_app = pytest.fixture(celery_app.__wrapped__, scope="session", name="celery_session_app")
celery_session_worker = pytest.fixture(celery_app.__wrapped__, scope="session", name="celery_session_worker")
admin_client = pytest.fixture(client.__wrapped__, name="admin_client")
async_client = pytest.fixture(client.__wrapped__, name="async_client")


def _started(kind):
    import _aiohttp

    started = []

    def start(application, **options):
        started.append(getattr(_aiohttp, kind)(application, **options).start_server())
        return started[-1]

    yield start
    for each in started:
        each.close()


aiohttp_client = pytest.fixture(lambda: _started("TestClient"), name="aiohttp_client")
aiohttp_server = pytest.fixture(lambda: _started("TestServer"), name="aiohttp_server")
