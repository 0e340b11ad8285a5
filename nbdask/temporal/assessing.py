"""From the windows in a store to their timeline, computing only what the store lacks."""

import math
import operator
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import accumulate

import numpy as np

from nbdask import __version__
from nbdask.arrays import Booleans, Reals
from nbdask.corpus.describing import describe, read_descriptions, shelf_of
from nbdask.corpus.job import Job
from nbdask.corpus.matrices import distances_between, matrix_of
from nbdask.errors import InputError
from nbdask.measures import NBD, Description, Measure
from nbdask.spectral import Selection
from nbdask.store import Member
from nbdask.store.manifest import digest
from nbdask.temporal.alerts import Alert
from nbdask.temporal.cleaning import are_holidays
from nbdask.temporal.cutting import Cut
from nbdask.temporal.detector import Verdict, judge
from nbdask.temporal.explaining import Snapshot, explain
from nbdask.temporal.extent import STRAY_SHARE, Extent
from nbdask.temporal.keeping import Windows
from nbdask.temporal.notes import Notes
from nbdask.temporal.signals import Rhythm, Ties, measure_window, to_series
from nbdask.temporal.timeline import Timeline


@dataclass(frozen=True)
class View:
    """The choices of one run that change no stored graph."""

    extent: Extent
    measure: Measure
    reference: float | None
    false_alarm_rate: float
    holidays: list[float]
    period: int | None

    def get_spectral_measure(self) -> NBD:
        """Return the measure whose spectra the signals use."""
        return self.measure if isinstance(self.measure, NBD) else NBD()


class Assessment:
    """Windows are scored in eras: stretches that end where the log has long been silent.

    Those between eras are not even stored, so the empty years after a stray date cost nothing.
    """

    def __init__(
        self, job: Job, notes: Notes, windows: Windows, view: View, messages: Cut | None = None
    ) -> None:
        """Without the `messages`, alerts keep the numbers of them that the store has."""
        grid, self._messages = windows.grid, messages
        self._job, self._notes, self._grid, self._windows = job, notes, grid, windows
        self._view, extent = view, view.extent
        self._rhythm = Rhythm(view.period or grid.period, grid.overlap)
        self.scored_windows: set[int] = set()
        """Those that `timeline` found enough history for."""
        self._eras = list(self._find_eras())
        self._reference = self._find_reference()
        self._kept = sorted({extent.first, *(window for era in self._eras for window in era)})
        windows.fill(self._kept)
        # A window between eras goes by the last stored one before it, which is empty too.
        self._stand_ins = np.searchsorted(self._kept, extent.windows, side="right") - 1
        self._members = [windows.members[window] for window in self._kept]
        self._spectral = view.get_spectral_measure()
        described = describe(job, self._spectral, self._members)
        hashes = [member.content_hash for member in described]
        spectra = read_descriptions(shelf_of(job.store, self._spectral), hashes)
        self._spectra = dict(zip(hashes, spectra, strict=True))

    def timeline(self, *, matrix: bool = False) -> Timeline:
        view, grid, windows = self._view, self._grid, self._view.extent.windows
        starts, ends = map(grid.iso, grid.bounds(windows))
        partial = view.extent.are_partial(grid)
        to_reference, to_previous = self._distances()
        scores, alerts = np.zeros(len(windows)), []
        threshold = -math.log10(view.false_alarm_rate)
        for era in self._eras:
            rows = np.array(era) - view.extent.first
            signals = self._signals(era)
            for at, verdict in enumerate(self._verdicts(era, signals, partial[rows])):
                scores[row := rows[at]] = verdict.score if verdict else 0.0
                if verdict:
                    self.scored_windows.add(era[at])
                if verdict and verdict.score >= threshold:
                    facts = {"start": starts[row], "end": ends[row], "partial": bool(partial[row])}
                    alerts.append(self._alert(era, at, signals, verdict, facts))
        sizes = np.array([(member.n_nodes, member.n_edges) for member in self._members])
        lambda1, r0 = np.array([self._leading(member) for member in self._members]).T
        return Timeline(
            start=starts,
            end=ends,
            partial=partial,
            n_nodes=sizes[self._stand_ins, 0],
            n_edges=sizes[self._stand_ins, 1],
            lambda1=lambda1[self._stand_ins],
            r0=r0[self._stand_ins].astype(np.int64),
            distance_to_reference=to_reference,
            distance_to_previous=to_previous,
            score=scores,
            alert=scores >= threshold,
            alerts=alerts,
            reference=grid.names(np.array([self._reference]))[0],
            measure=view.measure.name,
            false_alarm_rate=view.false_alarm_rate,
            timezone=grid.timezone if grid.is_dated else None,
            matrix=matrix_of(self._job, view.measure, self._members, None) if matrix else None,
            run=self._job.run,
        )

    def _find_eras(self) -> Iterator[range]:
        extent, silence = self._view.extent, self._rhythm.silence
        busy = np.sort([at for at, member in self._windows.members.items() if member.n_edges])
        busy = busy[(busy >= extent.first) & (busy <= extent.last)]
        for era in np.split(busy, 1 + np.flatnonzero(np.diff(busy) > silence)):
            if len(era):
                yield range(era[0], min(era[-1] + silence, extent.last) + 1)

    def _find_reference(self) -> int:
        """The window that was asked for, or else the first with mail that is no stray."""
        extent, members = self._view.extent, self._windows.members
        if self._view.reference is None:
            sizes = [sum(members[at].n_edges for at in era if at in members) for era in self._eras]
            totals = zip(self._eras, accumulate(sizes), strict=True)
            starts = (era.start for era, total in totals if total > STRAY_SHARE * sum(sizes))
            return next(starts, extent.first)
        window = self._grid.window_at(self._view.reference)
        if window not in extent:
            asked, first, last = self._grid.names(np.array([window, extent.first, extent.last]))
            raise InputError(f"the reference {asked} is not among the windows, {first} to {last}")
        return window

    def _leading(self, member: Member) -> tuple[float, int]:
        if member.content_hash not in self._spectra:
            return math.nan, 0
        moduli = np.abs(self._spectra[member.content_hash].values)
        return moduli[0], int((moduli > Selection().threshold(moduli[0])).sum())

    def _distances(self) -> tuple[Reals, Reals]:
        """To the reference and to the previous window, and NaN where either of the two failed."""
        measure, stand_ins = self._view.measure, self._stand_ins
        reference = stand_ins[self._reference - self._view.extent.first]
        others = np.append(np.full(len(stand_ins), reference), stand_ins[:-1])
        firsts = np.append(stand_ins, stand_ins[1:])
        codes, places = np.unique(firsts * len(self._kept) + others, return_inverse=True)
        names = [member.name for member in self._members]
        pairs = [(names[code // len(names)], names[code % len(names)]) for code in codes.tolist()]
        described = {member.name for member in describe(self._job, measure, self._members)}
        usable = [at for at, pair in enumerate(pairs) if described.issuperset(pair)]
        values = np.full(len(pairs), np.nan)
        if usable:
            values[usable] = distances_between(self._job, measure, [pairs[at] for at in usable])
        return values[places[: len(stand_ins)]], np.append(np.nan, values[places[len(stand_ins) :]])

    def _spectrum(self, window: int) -> Description:
        """Where the solver failed, {0} stands in, and the other signals still count."""
        key = self._windows.members[window].content_hash
        return self._spectra.get(key) or Description(np.zeros(1, np.complex128))

    def _snapshot(self, window: int, signals: Reals) -> Snapshot:
        spectrum = self._spectra.get(self._windows.members[window].content_hash)
        values = np.empty(0, np.complex128) if spectrum is None else spectrum.values
        return Snapshot(self._windows.graph(window), values, signals)

    def _signals(self, era: range) -> Reals:
        """A row for each window, measured again only if it or one that it remembers has changed."""
        rhythm, members = self._rhythm, [self._windows.members[window] for window in era]
        recipe = digest({"rhythm": rhythm, "spectra": self._spectral.description_recipe})
        sums = [0, *accumulate(int(self._state(member), 16) for member in members)]
        bases = [
            f"{recipe}{sums[row + 1] - sums[max(0, row - rhythm.memory)]:x}"
            for row in range(len(era))
        ]
        notes = [self._notes.get(f"signals/{member.name}") or [None] for member in members]
        stale = [row for row, note in enumerate(notes) if note[0] != bases[row]]
        ties, row = Ties(rhythm), 0
        for wanted in stale:
            for earlier in range(max(row, wanted - rhythm.memory), wanted):
                ties.meet(earlier, self._windows.graph(era[earlier]))
            graph, row = self._windows.graph(era[wanted]), wanted + 1
            namesakes = [self._spectrum(era[earlier]) for earlier in rhythm.namesakes(wanted)]
            is_new, spectrum = ties.meet(wanted, graph), self._spectrum(era[wanted])
            signals = measure_window(graph, is_new, spectrum, namesakes)
            hub = np.bincount(graph.edges[is_new].ravel(), minlength=1).argmax()
            hub_name = graph.labels[hub] if is_new.any() else "nobody"
            notes[wanted] = [bases[wanted], hub_name, *map(float, signals)]
            self._notes.put(f"signals/{graph.name}", notes[wanted])
            self._job.commit_if_due()
        return np.array([note[2:] for note in notes])

    def _state(self, member: Member) -> str:
        """Changes with anything about a window that signals or explanations rest on."""
        is_solved = member.content_hash in self._spectra
        return digest(
            {member.name: [member.content_hash, member.labels_hash, is_solved, __version__]}
        )

    def _verdicts(self, era: range, signals: Reals, partial: Booleans) -> Iterator[Verdict | None]:
        windows = np.array(era)
        period = self._rhythm.period
        phases = self._grid.phases(windows) if period == self._grid.period > 1 else windows % period
        is_whole = ~partial & ~are_holidays(self._grid, windows, self._view.holidays)
        return judge(to_series(signals, phases, period, is_whole))

    def _alert(
        self, era: range, row: int, signals: Reals, verdict: Verdict, facts: dict[str, object]
    ) -> Alert:
        rows, members = [row, *verdict.peers.tolist()], self._windows.members
        name, states = members[era[row]].name, [self._state(members[era[at]]) for at in rows]
        basis = digest({"states": states, "deviations": verdict.deviations.tolist()})
        note = self._notes.get(f"alert/{name}")
        if note is None or note[0] != basis:
            window, *peers = (self._snapshot(era[at], signals[at]) for at in rows)
            hub = self._notes.get(f"signals/{name}")[1]
            note = [basis, asdict(explain(window, peers, verdict.deviations, hub))]
        if self._messages:
            people = note[1]["people"]
            counts = self._messages.traffic(era[row], [person["name"] for person in people])
            note = [basis, note[1] | {"people": list(map(operator.or_, people, counts))}]
        self._notes.put(f"alert/{name}", note)
        return Alert.from_dict({"window": name, "score": verdict.score, **facts, **note[1]})
