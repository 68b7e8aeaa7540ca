import pytest

from tests.support.interpreting import interpret

CELERY = """
    from celery import Celery, shared_task
    app, result = Celery("notes"), []

    @app.task(bind=True)
    def index(self, name):
        result.append(name)

    @shared_task
    def wipe():
        result.append("wipe")
"""


def test_a_task_runs_when_it_is_called_or_celery_is_eager():
    lines = "index('a'); index.apply(['b']); app.conf.update(task_always_eager=True); index.delay('c'); wipe.delay()"
    assert interpret(f"{CELERY}    {lines}").reveal() == ["a", "b", "c", "wipe"]


def test_a_task_that_is_sent_to_a_broker_may_run():
    assert interpret(f"{CELERY}    index.delay('a')").reveal() == [..., "a"]


@pytest.mark.parametrize(("cache", "expiry"), [("LRUCache(1)", []), ("TTLCache(1, 60)", [...])])
def test_a_cache_keeps_the_first_result_until_it_is_cleared_or_expires(cache, expiry):
    source = f"""
        from cachetools import LRUCache, TTLCache, cached
        cache, result = {cache}, []

        @cached(cache)
        def connect():
            result.append("built")

        connect(), connect(), cache.clear(), connect()
    """
    assert interpret(source).reveal() == ["built", *expiry, "built"]


def test_a_retried_function_is_still_called(agrees):
    source = """
        import tenacity

        @tenacity.retry(stop=tenacity.stop_after_attempt(2))
        def connect(name):
            return name

        result = connect("a")
    """
    agrees(source, "a")
