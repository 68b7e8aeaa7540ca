"""Since threads run one after another here, a consumer may have come and gone before anything is put."""

import _model


class Queue:
    def __init__(self, maxsize=0):
        self.maxsize = maxsize
        self.queue = []
        self._was_awaited = False

    def put(self, item, block=True, timeout=None):
        self.queue.append(item)
        _model.signal(self)
        if self._was_awaited:
            _model.may_call("it is put into a queue that a worker reads", item)

    put_nowait = put

    def _take(self):
        return self.queue.pop(0)

    def get(self, block=True, timeout=None):
        _model.wait_for(self)
        if self.queue:
            return self._take()
        self._was_awaited = True
        _model.pause(timeout if block else 0, self)
        _model.may_raise()
        return _model.unknown("it comes from a queue that is filled elsewhere", doubtful=True, lost=True)

    def get_nowait(self):
        return self.get(block=False)

    def empty(self):
        return not self.queue and _model.maybe()

    def qsize(self):
        return _model.unknown("it is the size of a queue")

    full = qsize

    def task_done(self):
        pass

    join = close = task_done


SimpleQueue = Queue


class LifoQueue(Queue):
    def _take(self):
        return self.queue.pop()


class PriorityQueue(Queue):
    def _take(self):
        self.queue.sort()
        return self.queue.pop(0)
