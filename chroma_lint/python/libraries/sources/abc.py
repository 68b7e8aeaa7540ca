def abstractmethod(function):
    if callable(function):
        function.__isabstractmethod__ = True
    return function
