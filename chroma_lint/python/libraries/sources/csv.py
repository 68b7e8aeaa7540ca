import _model


class Error(Exception):
    pass


class reader:
    def __init__(self, lines, dialect="excel", **options):
        self._rows = iter(_model.csv_rows(list(lines), dialect, **options))

    def __iter__(self):
        return self._rows

    def __next__(self):
        return next(self._rows)

    def __getattr__(self, name):
        return _model.unknown("it belongs to a reader of CSV")


class DictReader(reader):
    def __init__(self, f, fieldnames=None, restkey=None, restval=None, *arguments, **options):
        rows = reader(f, *arguments, **options)
        self.fieldnames = next(rows, None) if fieldnames is None else fieldnames
        blank = dict.fromkeys(self.fieldnames or (), restval)
        self._rows = iter([{**blank, **dict(zip(self.fieldnames, row))} for row in rows if row])
