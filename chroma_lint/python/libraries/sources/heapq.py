def heapify(heap):
    heap.sort()


def heappush(heap, element):
    heap.append(element)


def heappop(heap):
    heap.sort()
    return heap.pop(0)
