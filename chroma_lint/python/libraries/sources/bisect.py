def bisect_left(a, x, lo=0, hi=None, *, key=None):
    return lo + len([each for each in a[lo:hi] if (each if key is None else key(each)) < x])


def bisect_right(a, x, lo=0, hi=None, *, key=None):
    return lo + len([each for each in a[lo:hi] if not x < (each if key is None else key(each))])


def insort_left(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


bisect, insort = bisect_right, insort_right
