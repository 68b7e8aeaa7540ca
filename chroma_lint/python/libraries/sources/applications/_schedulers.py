"""APScheduler 3. A job without a trigger runs when its scheduler starts; any other may run until that stops."""

import _handlers
import _model
import _web


class Job(_web.Open):
    def __getattr__(self, name):
        is_control = name in ("modify", "reschedule", "resume")
        return _handlers.opaque(self._scheduler) if is_control else _web.unmodelled(name)

    def remove(self):
        self._scheduler._jobs.pop(self, None)

    def _run(self):
        if self._is_immediate or _model.unknown("the scheduler may come to run the job", doubtful=True):
            _handlers.survive(self.func, *self.args, **self.kwargs)


class Scheduler(_web.Open):
    def __init__(self, *arguments, **options):
        self.running = False
        self._jobs = {}
        self._listeners = {}

    def add_job(self, func, trigger=None, args=None, kwargs=None, id=None, name=None, **options):
        function = _model.resolve(func) if _model.is_true(isinstance(func, str)) else func
        job = Job(func=function, args=tuple(args or ()), kwargs=dict(kwargs or {}), _scheduler=self)
        job._is_immediate = trigger is None and not options.keys() & {"run_date", "next_run_time"}
        job.id = id or _model.unknown("it is the id of a job", truth=True)
        job.name = name or _model.unknown("it is the name of a job", truth=True)
        self._jobs[job] = id
        _handlers.hold(self, function, job.args, job.kwargs)
        if self.running:
            self._hand_over(job)
        return job

    def _hand_over(self, job):
        _model.in_background(job._run, [self, job], job.func, job.args, job.kwargs)

    def scheduled_job(self, trigger, *arguments, **options):
        def decorator(function):
            self.add_job(function, trigger, *arguments, **options)
            return function

        return decorator

    def get_jobs(self, *arguments, **options):
        return list(self._jobs)

    def get_job(self, job_id, jobstore=None):
        return next((job for job in self._jobs if job.id == job_id), None)

    def remove_job(self, job_id, jobstore=None):
        self._jobs.pop(self.get_job(job_id), None)

    def remove_all_jobs(self, jobstore=None):
        self._jobs.clear()

    def add_listener(self, callback, mask=None):
        self._listeners[callback] = None
        _handlers.hold(self, callback)

    def start(self, paused=False):
        self.running = True
        if not paused:
            self.resume()

    def resume(self):
        for job in list(self._jobs):
            self._hand_over(job)
            if job._is_immediate:
                job.remove()
        _model.may_call("the scheduler may tell its listeners", *self._listeners)

    def shutdown(self, wait=True):
        if self.running:
            self.resume()
        _model.wait_for(self)
        self.running = False

    def _run_anything(self):
        _model.may_call("the scheduler may be started", *[job.func for job in self._jobs], *self._listeners)
