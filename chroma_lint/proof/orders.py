"""Which tests can change what another does, and the jobs that find out.

A test, or the collection of a file, affects another test only through shared state that it leaves changed and that
the other reads. One writer stands for all that leave the same value in a cell, unless their changes add up.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import permutations

from chroma_lint.engine.effects import Datum, Write, checksum
from chroma_lint.engine.journal import LIBRARIES, OF_A_FIXTURE
from chroma_lint.engine.watching import SHARED_FILES, state_of
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.records import END_OF_RUN, SET_UP, Earlier, Job, Order, Report
from chroma_lint.results import Place

FEW_WRITERS = 3
"""Up to this many are tried in every order."""
MAX_ADDING_UP = 8
"""So many of the tests whose changes add up are tried one after another."""
Name = tuple[str, tuple[str, ...], str]
"""A test's suite, files and name."""
Sight = Callable[[Job], Collection[str]]


@dataclass
class _File:
    """The outcomes of one job."""

    set_up: Outcome
    tests: list[Outcome] = field(default_factory=list)

    @property
    def job(self) -> Job:
        return self.set_up.job


def _by_file(outcomes: Iterable[Outcome]) -> list[_File]:
    found = [each for each in outcomes if each.job.kind == "tests" and each.job.can_be_ordered]
    files = {each.job: _File(each) for each in found if not each.is_test}
    for outcome in (each for each in found if each.is_test and not each.record.was_put_off):
        files[outcome.job].tests.append(outcome)
    return list(files.values())


def _readers(file: _File, sites: Collection[Place]) -> list[Outcome]:
    return [each for each in (file.set_up, *file.tests) if _is_reader(each, sites)]


def _is_reader(outcome: Outcome, sites: Collection[Place]) -> bool:
    return any(site in sites for site in outcome.record.sites)


def _changes_nothing(test: Outcome) -> bool:
    """Of the project's own state."""
    return not any(write.kind != "module" and write.home.endswith(".py") for write in test.record.writes)


def jobs_for_writers(
    alone: Iterable[Outcome], later: Collection[Outcome], sites: Collection[Place], sight: Sight
) -> list[Job]:
    """They follow what other tests and skipped calls change of the state that is read on the way to these sites.

    `later` holds the runs for orders so far. What holds a possible writer back there is watched too.
    """
    files, jobs = _by_file(alone), []
    for suite in dict.fromkeys(file.job.suite for file in files):
        same = [file for file in files if file.job.suite == suite]
        readers = [reader for file in same for reader in _readers(file, sites)]
        tests = [each for each in later if each.job.suite == suite and each.is_test]
        readers += [each for each in tests if each.job.order.before and _is_reader(each, sites)]
        readers += [each for each in tests if each.job.watched is not None and _changes_nothing(each)]
        by_all, by_tests = _Reads(readers), _Reads([each for each in readers if each.is_test])
        cells = by_all.cells
        cells |= {
            write.cell for each in readers if each.is_test for write in each.record.writes if write.kind == "module"
        }
        for file in same if readers else ():
            report = file.set_up.report
            # A skipped call may load these first, and leaves no record of it.
            early = by_tests.saw_changes.intersection(sight(file.job))
            guessed = {test: _unknown_among(test, cells) | _not_loaded_by(test, early) for test in file.tests}
            watched = set[str]().union(*guessed.values())
            if sum(test.record.name != END_OF_RUN for test in file.tests) < report.tests or not report.records:
                watched |= by_tests.open_to(report, sight(file.job))
            # A test may change shared state through what a call gave that its imports skipped.
            set_ups = (
                each
                for each in later
                if not each.is_test and each.job.watched is not None and each.job.files == file.job.files
            )
            is_blurred = any(_unknown_among(each, by_all.data) for each in (file.set_up, *set_ups))
            if is_blurred:
                watched |= by_tests.open_to(report, sight(file.job))
                jobs.append(replace(file.job, watched=tuple(sorted(watched)), loads_carefully=True))
            elif watched:
                known = tuple(test.record.name for test, names in guessed.items() if not names)
                jobs.append(replace(file.job, watched=tuple(sorted(watched)), left_out=known))
            elif not report.records and by_all.open_to(report, sight(file.job)):
                # All files are collected before any test runs.
                jobs.append(replace(file.job, watched=(), only=()))
    return jobs


class _Reads:
    """The shared state that some runs read."""

    def __init__(self, readers: Collection[Outcome]) -> None:
        reports = {
            id(report): report for each in readers for report in (each.report, each.closer_report) if report
        }.values()
        self.cells = frozenset[int]().union(*(reader.reads for reader in readers))
        read = set[Datum]().union(*(report.data for report in reports))
        data = [datum for datum in read if datum.cell in self.cells]
        self.data = {datum.cell for datum in data}
        self._names = {datum.name for datum in data}
        self._by_home: dict[str, set[str]] = {}
        for datum in data:
            names = self._by_home.setdefault(datum.home.removesuffix(", run again"), {state_of(datum.home)})
            names.update([datum.name] if datum.kind == "label" else ())
        self.cells |= {checksum(state_of(home)) for home in self._by_home}
        self._sensitive = {path for report in reports for path in (*report.sensitive, *report.saw_changes)}
        self.saw_changes = {path for report in reports for path in report.saw_changes}

    def open_to(self, report: Report, sight: Collection[str]) -> set[str]:
        """The names of what a file's code may change of it."""
        found = self._names.intersection(report.rebinds) | self._sensitive.intersection(sight)
        for home, names in self._by_home.items():
            is_for_any_file = home.startswith(OF_A_FIXTURE) or home == SHARED_FILES
            found |= names if home in sight or is_for_any_file else set()
        return found | {"the process"} if report.changes_process and self.cells else found


def _not_loaded_by(test: Outcome, paths: set[str]) -> set[str]:
    loaded = (write.home for write in test.record.writes if write.kind == "module")
    return paths.difference(loaded) if paths and test.record.was_cut_short else set()


def _unknown_among(test: Outcome, cells: Collection[int]) -> set[str]:
    names = {write.variable for write in test.record.writes if write.kind == "unknown" and write.cell in cells}
    # A fixture's object can be watched only if the call that makes it is followed.
    return names | {state_of(name.rpartition(" ")[0]) for name in names if name.startswith(OF_A_FIXTURE)}


_ADDING = ("addition", "growth")


class Orders:
    def __init__(self, alone: list[Outcome], sites: Collection[Place], sight: Sight) -> None:
        self._sites, self._sight = sites, sight
        self._files = _by_file(alone)
        self._alone = {_name(each): each for each in alone}
        self._latest: dict[Name, Outcome] = {}
        """Each test by itself, in the run that watched the most."""
        self._writers: dict[str, dict[int, dict[Write, list[Outcome]]]] = {}
        """By suite and cell."""
        self._watched: dict[Earlier, tuple[str, ...]] = {}
        self._needs: dict[Earlier, tuple[Earlier, ...]] = {}
        """For a test that changes some cell only after others have run, those others."""
        self._positions = {file.job.files: position for position, file in enumerate(self._files)}
        """Files are always collected in the runner's order, whichever of them are."""
        self._asked: dict[Job, dict[str | None, set[Earlier]]] = {}
        """For each test of a file, or with None for all of them, those that it has been run after."""
        self.note_writes(alone, [])

    def note_writes(self, by_themselves: list[Outcome], joined: list[Outcome]) -> None:
        files = _by_file(by_themselves)
        self._latest |= {_name(each): each for file in files for each in (file.set_up, *file.tests)}
        self._watched = {_earlier(each): each.job.watched or () for each in self._latest.values()}
        self._writers = {}
        for outcome in self._latest.values():
            # What a test's skipped calls leave is known better once it has been watched.
            is_final = outcome.job.watched is not None or not outcome.is_test
            self._add_writer(outcome, [each for each in outcome.record.writes if each.kind != "unknown" or is_final])
        for outcome in (each for each in joined if each.is_test):
            first = self._latest.get(_name(outcome))
            known = {write.cell for write in first.record.writes} if first else set()
            news = [each for each in outcome.record.writes if each.cell not in known and each.kind != "module"]
            if news := [each for each in news if each.kind != "unknown"]:
                file, earlier = self._file_of(outcome), _earlier(outcome)
                needed = {*self._tests_before(file, outcome, outcome.reads), *self._planters(file)}
                self._needs.setdefault(earlier, tuple(sorted(needed - {earlier})))
                self._watched[earlier] = outcome.job.watched or outcome.job.order.watched
                self._add_writer(outcome, news)

    def _add_writer(self, outcome: Outcome, writes: list[Write]) -> None:
        cells = self._writers.setdefault(outcome.job.suite, {})
        for write in writes:
            cells.setdefault(write.cell, {}).setdefault(write, []).append(outcome)

    def _file_of(self, outcome: Outcome) -> _File:
        job = outcome.job
        return next(each for each in self._files if (each.job.suite, each.job.files) == (job.suite, job.files))

    def alone(self, outcome: Outcome) -> list[Outcome]:
        """The same test, where it ran first."""
        found = self._alone.get(_name(outcome))
        return [found] if found else []

    def after_other_files(self) -> list[Job]:
        """For what the collection of other files changes, and for modules that others load under other conditions."""
        return [job for file in self._files for job in self._after_files(file)]

    def _after_files(self, file: _File) -> Iterator[Job]:
        own, layers = file.set_up.record.writes, list[_Layer]()
        own_cells, positions = {write.cell for write in own}, self._positions
        position = positions[file.job.files]
        for reader in _readers(file, self._sites):
            loaded = {write.cell for write in (*own, *reader.record.writes) if write.kind == "module"}
            for write, writers in self._news(file, reader, reader.reads | file.set_up.reads | loaded):
                can_precede = write.kind == "module" and write.cell not in own_cells
                writer = next((each for each in writers if not each.is_test), writers[0] if can_precede else None)
                is_late = (
                    write.kind == "module" and not can_precede and writer and positions[writer.job.files] > position
                )
                is_new = write not in reader.record.writes or (write.kind == "growth" and write.home != LIBRARIES)
                if writer is not None and not is_late and is_new:
                    layer = next((each for each in layers if each.takes(writer, write)), None)
                    if layer is None:
                        layers.append(layer := _Layer())
                    layer.add(writer, write, reader)
        readers: dict[tuple[Earlier, ...], dict[Outcome, None]] = {}
        for layer in layers:
            readers.setdefault(tuple(layer.writers), {}).update(layer.readers)
        for before, found in readers.items():
            only = None if file.set_up in found else tuple(each.record.name for each in found)
            yield replace(file.job, only=only, order=self._watching(Order(before)))

    def after_any_tests(self, so_far: Iterable[Outcome]) -> list[Job]:
        """For the join of all that other tests may leave behind. After them a test may read more, so it repeats."""
        joined = {_name(each): each for each in so_far}
        tests: dict[Hashable, dict[Name, Outcome]] = {}
        for name, outcome in (*self._latest.items(), *joined.items()):
            if outcome.is_test:
                tests.setdefault(name[:2], {}).setdefault(name, outcome)
        jobs = []
        for file in self._files:
            planters, asked = self._planters(file), self._asked.setdefault(file.job, {})
            needs: dict[str | None, set[Earlier]] = {None: set(planters)}
            watched = set[str]()
            for name, test in tests.get((file.job.suite, file.job.files), {}).items():
                runs = [each for each in (test, self._alone.get(name), joined.get(name)) if each is not None]
                is_reader = any(_is_reader(each, self._sites) for each in runs)
                cells = frozenset[int]().union(*(each.reads for each in runs))
                if not is_reader:
                    cells = self._switches_of(test, cells)
                if found := self._tests_before(file, test, cells):
                    needs[test.record.name] = set(found)
                    watched.update(() if is_reader else test.job.watched or ())
            if due := [name for name, writers in needs.items() if not writers <= asked.get(name, set())]:
                due = list(needs) if None in due else due
                before = set(planters).union(*(needs[name] | asked.get(name, set()) for name in due))
                asked.update(dict.fromkeys(due, before))
                order = self._watching(Order(self._in_order(before), is_certain=False), watched)
                only = file.job.only if None in due and planters else tuple(sorted(filter(None, due)))
                jobs.append(replace(file.job, order=order, only=only))
        return jobs

    def _switches_of(self, test: Outcome, cells: frozenset[int]) -> frozenset[int]:
        """For a test that changed none of the project's state: the constants that may have held it back."""
        if not _changes_nothing(test):
            return frozenset()
        written = self._writers.get(test.job.suite, {})
        return frozenset(
            cell for cell in written.keys() & cells if any(each.kind == "constant" for each in written[cell])
        )

    def real_orders(self, joined: Outcome) -> tuple[list[Job], bool]:
        """Jobs that run a test after others that it depends on, and whether those are all the orders that there are."""
        file, itself = self._file_of(joined), _earlier(joined)
        reads = joined.reads.union(*(each.reads for each in self.alone(joined)))
        reader = next(iter(self.alone(joined)), joined)
        news = list(self._news(file, reader, reads))
        writers = self._in_order({*self._tests_before(file, reader, reads), *self._planters(file, itself)} - {itself})
        adding = [[_earlier(each) for each in found if each.is_test] for write, found in news if write.kind == "growth"]
        every = self._in_order({*writers, *(each for found in adding for each in found[:MAX_ADDING_UP])})
        are_few = all(write.kind != "unknown" for write, _ in news) and len(every) <= FEW_WRITERS
        orders: list[tuple[Earlier, ...]] = [(each,) for each in writers]
        if are_few:
            orders += [order for count in range(2, len(every) + 1) for order in permutations(every, count)]
        else:
            orders += [every, every[::-1]]
        jobs = [replace(file.job, only=(itself.name,), order=self._watching(Order(order))) for order in orders]
        return jobs, are_few

    def _tests_before(self, file: _File, reader: Outcome, cells: Iterable[int]) -> list[Earlier]:
        found = []
        for write, writers in self._news(file, reader, cells):
            # To find its own singleton built can send a test another way. A library's own state can't.
            is_harmless = write.kind == "addition" or (write.kind == "object" and write.home == LIBRARIES)
            if write.kind != "module" and not (is_harmless and write in reader.record.writes):
                found += [_earlier(each) for each in writers if each.is_test][:1]
        for earlier in found:  # which grows
            found += [each for each in self._needs.get(earlier, ()) if each not in found]
        return found

    def _planters(self, file: _File, but: Earlier | None = None) -> list[Earlier]:
        """Those that leave code where this file's tests may find it, and get to a site that they otherwise can't."""
        found = []
        for writes in self._writers.get(file.job.suite, {}).values():
            for write, writers in writes.items():
                if any(site in self._sites for site in write.leads_to) and write not in file.set_up.record.writes:
                    is_named = not write.variable or write.variable in file.set_up.report.globals_used
                    is_in_sight = not write.home.endswith(".py") or write.home in self._sight(file.job)
                    others = [each for each in map(_earlier, writers) if each != but]
                    found += others[:1] if is_named and is_in_sight else []
        return found

    def _news(self, file: _File, reader: Outcome, cells: Iterable[int]) -> Iterator[tuple[Write, list[Outcome]]]:
        """The writes to those cells, apart from the file's own set-up's, each with the others that make it."""
        written = self._writers.get(file.job.suite, {})
        own, itself = self._own_writes(file), _earlier(reader)
        for cell in sorted(written.keys() & cells):
            for write, writers in written[cell].items():
                if write not in own and (others := [each for each in writers if _earlier(each) != itself]):
                    yield write, others

    def _watching(self, order: Order, more: Iterable[str] = ()) -> Order:
        """So that the earlier tests go as they did when their writes were noted."""
        names = {name for each in order.before for name in self._watched[each]}
        return replace(order, watched=tuple(sorted(names.union(more))))

    def _own_writes(self, file: _File) -> frozenset[Write]:
        return frozenset(file.set_up.record.writes)

    def _in_order(self, tests: Collection[Earlier]) -> tuple[Earlier, ...]:
        """That of the runner, as far as the records show it. A test that needs others comes after them."""
        known = [Earlier(files[0], name) for _, files, name in self._alone]
        positions = {each: position for position, each in enumerate(known)}
        in_turn = sorted(tests, key=lambda each: (each.path, positions.get(each, len(known)), each.name))
        return tuple(sorted(in_turn, key=lambda each: len(self._needs.get(each, ()))))


class _Layer:
    """Writers that can all come before a file's tests without hiding each other's writes."""

    def __init__(self) -> None:
        self.readers: dict[Outcome, None] = {}
        self.writers: dict[Earlier, None] = {}
        self._values: dict[int, set[int]] = {}
        self._needed: dict[int, int] = {}

    def takes(self, writer: Outcome, write: Write) -> bool:
        writes = (each for each in writer.record.writes if each.kind not in _ADDING)
        hides = any(self._needed.get(each.cell, each.value) != each.value for each in writes)
        return not hides and (write.kind in _ADDING or self._values.get(write.cell, set()) <= {write.value})

    def add(self, writer: Outcome, write: Write, reader: Outcome) -> None:
        self.readers[reader] = self.writers[_earlier(writer)] = None
        for each in writer.record.writes:
            self._values.setdefault(each.cell, set()).add(each.value)
        if write.kind not in _ADDING:
            self._needed[write.cell] = write.value


def _name(outcome: Outcome) -> Name:
    return outcome.job.suite, outcome.job.files, outcome.record.name


@lru_cache(maxsize=2**14)
def _earlier(outcome: Outcome) -> Earlier:
    return Earlier(outcome.job.files[0], outcome.record.name if outcome.is_test else SET_UP)
