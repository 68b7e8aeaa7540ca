from tests.support.interpreting import interpret

MANAGER = """
    import pluggy, types
    spec, impl = pluggy.HookspecMarker("shop"), pluggy.HookimplMarker("shop")

    class Specs:
        @spec
        def offer(self, name, table): ...
        @spec(firstresult=True)
        def choose(self, name): ...
        @spec(historic=True)
        def started(self, name): ...

    manager = pluggy.PluginManager("shop")
    manager.add_hookspecs(Specs)
"""


def test_hooks_run_in_pluggys_order(agrees):
    source = """
    import extra

    class Early:
        @impl(tryfirst=True)
        def offer(self, name, ignored="default"):
            return ["early", name, ignored]

    class Late:
        @impl(trylast=True, specname="offer")
        def anything(self, table):
            table["late"] = True
            return "late"
        @property
        def never(self):
            raise RuntimeError
        def choose(self):
            return "unmarked"

    class Around:
        @impl(hookwrapper=True)
        def offer(self):
            outcome = yield
            outcome.get_result().append("wrapped")
        @impl(hookwrapper=True)
        def choose(self):
            outcome = yield
            outcome.force_result([outcome.get_result()])

    for plugin in (Early(), Around(), extra, Late()):
        manager.register(plugin)
    table = {}
    result = [manager.hook.offer(name="a", table=table), table, manager.hook.choose(name="b")]
    manager.unregister(name="extra")
    result += [manager.hook.choose(name="b"), manager.has_plugin("extra")]
    """
    extra = """
    import pluggy
    impl = pluggy.HookimplMarker("shop")
    @impl
    def offer():
        return "module"
    @impl
    def choose(name):
        return name
    """
    offers = [["early", "a", "default"], "module", "late", "wrapped"]
    agrees(MANAGER + source, [offers, {"late": True}, ["b"], [None], False], {"extra.py": extra})


def test_a_historic_hook_reaches_later_plugins_that_are_not_blocked(agrees):
    source = """
    class Plugin:
        @impl
        def started(self, name):
            return name

    result = []
    manager.hook.started.call_historic(result.append, {"name": "a"})
    manager.set_blocked("second")
    manager.register(Plugin(), "first")
    manager.register(Plugin(), "second")
    """
    agrees(MANAGER + source, ["a"])


def test_a_signal_calls_the_receivers_for_its_sender(agrees):
    source = """
        from blinker import Namespace, signal
        saved, result = Namespace().signal("saved"), []

        @saved.connect_via("notes")
        def for_notes(sender, **details):
            result.append([sender, details])

        def for_all(sender):
            return "heard"

        saved.send("notes", size=1)
        saved.send("users", size=2)
        with saved.muted():
            saved.send("notes")
        with signal("other").connected_to(for_all):
            result.append([answer for _, answer in signal("other").send()])
        saved.disconnect(for_notes)
        result.append(signal("other").send() + saved.send("notes"))
    """
    agrees(source, [["notes", {"size": 1}], ["heard"], []])


def test_a_signal_of_djangos_calls_the_receivers_for_its_sender(agrees):
    source = """
        from django.conf import settings
        from django.dispatch import Signal, receiver
        settings.configured or settings.configure()
        saved, result = Signal(), []

        @receiver(saved, sender=int)
        def for_numbers(sender, size, **details):
            result.append(size)

        saved.send(int, size=1)
        saved.send_robust(str, size=2)
    """
    agrees(source, [1], heavy="django")


SCHEDULER = """
    import threading
    from apscheduler.schedulers.background import BackgroundScheduler
    scheduler, done, result = BackgroundScheduler(), threading.Event(), []

    def job(name):
        result.append(name)
        done.set()
"""


def test_no_job_runs_until_the_scheduler_starts(agrees):
    source = """
    scheduler.add_job(job, args=["at once"], id="first")
    scheduler.add_job(job, "interval", ["later"], hours=1, id="second")
    result.append([each.id for each in scheduler.get_jobs()])
    scheduler.remove_job("second")
    scheduler.start()
    done.wait()
    scheduler.shutdown()
    """
    agrees(SCHEDULER + source, [["first", "second"], "at once"])


def test_a_job_with_a_trigger_may_run():
    source = """
    scheduler.add_job(job, "cron", ["nightly"], hour=3)
    scheduler.start()
    """
    assert interpret(SCHEDULER + source).reveal() == [..., "nightly"]
