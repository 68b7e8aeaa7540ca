from importlib.util import find_spec
from subprocess import run
from sys import executable
from textwrap import dedent

import pytest

from tests.support.interpreting import interpret

FILES = {
    "site_settings.py": """
        SECRET_KEY = "key"
        ALLOWED_HOSTS = ["*"]
        INSTALLED_APPS = ["django.contrib.contenttypes", "notes"]
        ROOT_URLCONF = "site_urls"
        STORE = "./data"
    """,
    "site_urls.py": """
        from django.urls import include, path
        urlpatterns = [path("notes/", include("notes.urls"))]
    """,
    "notes/__init__.py": "seen = []",
    "notes/apps.py": """
        from django.apps import AppConfig
        from notes import seen

        class NotesConfig(AppConfig):
            name = "notes"

            def ready(self):
                seen.append("ready")
    """,
    "notes/urls.py": """
        from django.conf import settings
        from django.http import HttpResponse
        from django.urls import path, re_path
        from django.views import View
        from notes import seen

        def read(request, number):
            seen.append([settings.STORE, request.GET.get("q")])
            return HttpResponse()

        class Shelf(View):
            def post(self, request, name):
                seen.append([name, request.POST["text"]])
                return HttpResponse()

        urlpatterns = [path("<int:number>/", read, name="read"), re_path(r"^shelf/(?P<name>\\w+)/$", Shelf.as_view())]
    """,
    "notes/management/__init__.py": "",
    "notes/management/commands/__init__.py": "",
    "notes/management/commands/index.py": """
        from django.core.management.base import BaseCommand
        from notes import seen

        class Command(BaseCommand):
            def add_arguments(self, parser):
                parser.add_argument("name")
                parser.add_argument("--size", type=int, default=1)

            def handle(self, *args, **options):
                seen.append([options["name"], options["size"]])
    """,
}
SOURCE = """
    import os, django
    os.environ["DJANGO_SETTINGS_MODULE"] = "site_settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.test import Client, override_settings
    from django.urls import reverse
    from notes import seen as result

    Client().get("/notes/1/", {"q": "tea"})
    with override_settings(STORE="/x"):
        Client().get(reverse("read", args=[2]))
    Client().post("/notes/shelf/top/", {"text": "t"})
    call_command("index", "a")
    call_command("index", "b", size=2)
    result.append([settings.STORE, getattr(settings, "ABSENT", "fallback")])
"""
EXPECTED = ["ready", ["./data", "tea"], ["/x", None], ["top", "t"], ["a", 1], ["b", 2], ["./data", "fallback"]]


def test_settings_views_and_commands():
    assert interpret(SOURCE, FILES).reveal() == EXPECTED


@pytest.mark.skipif(find_spec("django") is None, reason="Django isn't installed")
def test_django_itself_agrees(tmp_path):
    for path, text in {**FILES, "main.py": SOURCE + "    print(result)"}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(dedent(text))
    finished = run([executable, "main.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert finished.stdout.strip() == str(EXPECTED)


@pytest.mark.parametrize(
    "naming",
    [
        {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = site_settings"},
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--ds=site_settings"'},
        {"manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')"},
    ],
)
def test_the_settings_module_may_be_named_in_a_file(naming):
    assert interpret("from django.conf import settings\nresult = settings.STORE", FILES | naming).reveal() == "./data"


def test_without_a_settings_module_the_flag_is_still_the_flag():
    assert interpret("from django.conf import settings\nresult = settings.UNIT_TEST_MODE", flag="true").reveal() is True
