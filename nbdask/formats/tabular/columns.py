"""The role of each column of a table. docs/inputs.md lists the rules, in the same order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular import vocabulary as words
from nbdask.formats.tabular.exports import Export
from nbdask.formats.tabular.table import Table
from nbdask.phrases import listed, quoted


@dataclass(frozen=True)
class Columns:
    source: int
    targets: tuple[int, ...]
    """The target, then any of cc and bcc."""
    weight: int | None
    time: int | None
    time_of_day: int | None
    message: int | None
    group: int | None
    two_mode: bool
    """Whether a source and a target of the same name are different nodes."""
    export: Export | None


def choose_columns(table: Table, options: ReadOptions, *, timed: bool = False) -> Columns:
    """Return the roles, or raise with the `--columns` to add. A `timed` table must have a time."""
    group = None if options.group_by is None else _locate(table, str(options.group_by))
    export = words.find_export(table.names)
    given = [_locate(table, str(name)) for name in options.columns or (export or ())[1:3]]
    source, target = given[:2] or _infer_endpoints(table, group)
    if len({source, target, group}) < 3:
        raise InputError("source, target and group must be different columns")
    unused = [at for at in range(table.width) if at not in (source, target, group)]
    copies = [] if options.columns else words.match_columns(table.names, words.COPIES)
    targets = (target, *(at for at in copies if at in unused))
    weight, time = _infer_weight_and_time(table, unused, export, timed)
    if len(given) == 3:
        is_time = timed or (given[2] == time and not options.chooses_by_weight)
        weight, time = (None, given[2]) if is_time else (given[2], None)
    if timed and time is None:
        raise make_columns_error(table, "cannot infer the time column", ",TIME")
    has_days = time is not None and all(map(words.day_of, table.sampled(time)))
    hours = [
        at for at in unused * has_days if words.is_time_of_day(table.title(at), table.sampled(at))
    ]
    hour, message = _find(table, hours, words.TIMES, hours), _find(table, unused, words.MESSAGES)
    two_mode = words.names_two_modes(table.title(source), table.title(target))
    two_mode |= options.bipartite or table.two_mode
    return Columns(source, targets, weight, time, hour, message, group, two_mode, export)


def make_columns_error(table: Table, cause: str, third: str = "") -> InputError:
    shown = f"{'header' if table.names else 'row'} {listed(table.names or table.sample[0], 30)}"
    return InputError(f"{cause} ({shown}): pass --columns SOURCE,TARGET{third}, by name or from 1")


def _locate(table: Table, name: str) -> int:
    numbers = [str(at + 1) for at in range(table.width)]
    spellings = list(map(words.spelling, table.names))
    for titles, title in ((numbers, name), (table.names, name), (spellings, words.spelling(name))):
        if title in titles:
            return titles.index(title)
    known = f"{listed(table.names, 30)}, or " if table.names else ""
    raise InputError(f"no column is called {quoted(name)}: choose from {known}1 to {table.width}")


def _find(
    table: Table, among: list[int], names: Iterable[str], defaults: Iterable[int] = ()
) -> int | None:
    """Return the first of `among` that has one of `names`, or else the first of `defaults`."""
    named = [at for at in words.match_columns(table.names, names, exact=True) if at in among]
    return next(iter([*named, *defaults]), None)


def _infer_endpoints(table: Table, group: int | None) -> Sequence[int]:
    usable = [at for at in range(table.width) if at != group and table.kinds[at] != "date"]
    pairs: list[Sequence[int]] = [*filter(set(usable).issuperset, words.find_pairs(table.names))]
    ends, *rivals = pairs or [_find_candidates(table, usable)]
    if not table.names and _is_conventional(table, ends, group):
        return ends[:2]
    if rivals or len(ends) != 2 or not table.names:
        raise make_columns_error(table, "cannot infer the source and target columns")
    return ends


def _find_candidates(table: Table, usable: list[int]) -> list[int]:
    """Return the columns that can be endpoints, by their names and their types."""
    excluded = set(words.match_columns(table.names, ("", *words.ATTRIBUTES), exact=True))
    found = [at for at in usable if at not in excluded]
    paired = found[:2] if found[1:] and table.compute_overlap(*found[:2]) else []
    found = [at for at in found if at in paired or table.kinds[at] in ("whole", "epoch", "text")]
    texts, epochs = ([at for at in found if table.kinds[at] == kind] for kind in ("text", "epoch"))
    if len(texts) == 2 and texts[0] in found[:2] and table.compute_overlap(*texts):
        return texts
    return [at for at in found if len(found) == 2 or [at] != epochs]


def _is_conventional(table: Table, candidates: Sequence[int], group: int | None) -> bool:
    """Return whether the values of a table with no header fit `u v [w] [t]`."""
    if len(candidates) < 2 or table.width > words.MAX_UNNAMED_COLUMNS:
        return False
    u, v, w = candidates[0], candidates[1], candidates[1] + 1
    overlap, count, first = table.compute_overlap, table.count_distinct, table.sampled(u)
    if not overlap(u, v) and any(table.kinds[at] != "date" for at in {*range(v)} - {u, group}):
        return False
    if w not in candidates:
        return True
    if "text" in (table.kinds[v], table.kinds[w]):  # As in "ann likes bob", or "Ann Lee Bob Ray".
        is_name = table.kinds[w] == "text" and 2 * count(w) > len(first)
        return bool(overlap(u, v)) or not (is_name or overlap(u, w) or overlap(v, w))
    # A row number, a layer or a time may precede the endpoints.
    shared, rival = table.compute_block_overlaps(u, v, w)
    is_sorted = first == sorted(first, key=lambda cell: (len(cell), cell))
    is_prefix = is_sorted and 2 * count(u, v) < len(first) == count(u, v, w)
    margin = 2 if count(u, v) == len(first) else 1.25
    floor = 0.1 if count(w) > 12 else 0.3
    limit = floor if words.is_counter(first) and count(w) > 12 else max(floor, margin * shared)
    return not is_prefix and (count(v) < 3 or rival < limit)


def _infer_weight_and_time(
    table: Table, unused: list[int], export: Export | None, timed: bool
) -> tuple[int | None, int | None]:
    own = [[words.spelling(name)] * bool(name) for name in (export[3:5] if export else ("", ""))]
    weight = _find(table, unused, [*own[0], *words.WEIGHTS])
    rest = [at for at in unused if at != weight and not words.is_id(table.title(at))]
    dated = [at for at in rest if table.kinds[at] in ("date", "epoch")]
    time = _find(table, unused, [*own[1], *words.TIMES], [] if timed and dated[1:] else dated)
    rest = [at for at in rest if at != time and all(table.names[at : at + 1])]
    numeric = [
        at for at in rest if table.kinds[at] in words.NUMERIC or "'weight'" in table.sample[0][at]
    ]
    if timed and time is None and len(numeric) == 1:
        return weight, numeric[0]
    if table.names and len(unused) > 1:
        numeric = [
            at for at in numeric[:1] if time is None and {*table.sampled(at)} - {"1"} == {"0"}
        ]
    flags = [at for at in rest[:1] if time is None and table.kinds[at] == "boolean"]
    return weight if weight is not None else next(iter(numeric + flags), None), time
