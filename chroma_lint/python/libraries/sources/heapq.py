"""A sorted list is a heap."""


def heapify(heap):
    heap.sort()


def heappush(heap, element):
    heap.append(element)
    heap.sort()


def heappop(heap):
    return heap.pop(0)


def heappushpop(heap, element):
    heappush(heap, element)
    return heappop(heap)


def heapreplace(heap, element):
    smallest = heappop(heap)
    heappush(heap, element)
    return smallest


def nsmallest(n, iterable, key=None):
    return sorted(iterable, key=key)[:n]


def nlargest(n, iterable, key=None):
    return sorted(iterable, key=key, reverse=True)[:n]


def merge(*iterables, key=None, reverse=False):
    return iter(sorted([each for iterable in iterables for each in iterable], key=key, reverse=reverse))
