"""However a log is cut into files and runs, the store ends with the events of the whole log."""

import gzip
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

import nbdask as nb
from nbdask.temporal import event_table, spool
from tests.temporal.logs import count_stored_events, edges_of

LAYOUTS = [("time", "from", "to"), ("from", "to", "time")]
"""A torn line gives a wrong recipient in the first, and a wrong time in the second."""


def generate_rows(rng, count=400):
    """Rows in order of arrival over four days. A tenth are late, and a tenth are repeated."""
    rows = []
    for index in range(count):
        minutes = 1440 + 10 * index - rng.randrange(1440) * (rng.random() < 0.1)
        sender, recipient = rng.sample(range(30), 2)
        time = str(datetime(2001, 1, 1) + timedelta(minutes=minutes))
        rows += [(f"p{sender}", f"p{recipient}", time)] * (1 + (rng.random() < 0.1))
    return rows


class LogWriter:
    """Appends to `live.csv`, rotates it in several ways, and writes exports beside it."""

    def __init__(self, directory, rng, rows):
        self.directory, self.rng, self.rows = directory, rng, rows
        layout = rng.choice(LAYOUTS)
        self.header = ",".join(layout).encode() + b"\n"
        self.lines = [
            ",".join(dict(zip(LAYOUTS[1], row, strict=True))[name] for name in layout).encode()
            + b"\n"
            for row in rows
        ]
        self.files = {"live.csv": b""}
        self.unwritten = self.header
        """The rest of a line of `live.csv` that was stopped at some byte."""
        self.next_row = self.rotation_count = 0
        self.seen = Counter()
        self.torn_lines = set()

    def append(self):
        stop = self.next_row + self.rng.randrange(60)
        content = self.unwritten + b"".join(self.lines[self.next_row : stop])
        cut = max(0, len(content) - self.rng.choice([0, 1, 2, 3, self.rng.randrange(40)]))
        self.files["live.csv"] += content[:cut]
        self.next_row, self.unwritten = min(stop, len(self.lines)), content[cut:]

    def finish_line(self):
        self.files["live.csv"] += self.unwritten
        self.unwritten = b""

    def rename(self):
        self.finish_line()
        self.rotation_count += 1
        self.files[f"old-{self.rotation_count}.csv"] = self.files["live.csv"]
        self.truncate()

    def truncate(self):
        self.files["live.csv"], self.unwritten = b"", self.header

    def compress(self):
        for name in [name for name in self.files if name.startswith("old") and ".gz" not in name]:
            self.files[f"{name}.gz"] = self.files.pop(name)

    def delete(self):
        self.files.pop(
            self.rng.choice([name for name in self.files if "old" in name] or [""]), None
        )

    def reorder(self):
        self.finish_line()
        name = self.rng.choice([name for name in self.files if name != "export.csv"])
        lines = self.files[name].splitlines(keepends=True)[1:]
        self.files[name] = self.header + b"".join(self.rng.sample(lines, len(lines)))

    def drop_oldest_rows(self):
        self.finish_line()
        lines = self.files["live.csv"].splitlines(keepends=True)[1:]
        self.files["live.csv"] = self.header + b"".join(lines[len(lines) // 2 :])

    def export(self):
        """Overlapping windows in any order, half of them stopped at some byte."""
        lines = self.lines[max(0, self.next_row - self.rng.randrange(20, 150)) : self.next_row]
        content = self.header + b"".join(self.rng.choice([lines, lines[::-1], sorted(lines)]))
        is_torn = self.rng.random() < 0.5
        self.files["export.csv"] = (
            content[: self.rng.randrange(len(content))] if is_torn else content
        )

    def change_files(self):
        rotations = [self.rename, self.truncate, self.compress, self.delete, self.reorder]
        self.rng.choice([*rotations, self.drop_oldest_rows, self.export, self.export])()
        if self.rng.random() < 0.8:
            self.append()

    def write_unseen_rows(self):
        """Complete each torn line, and export all copies of each event that no run has seen."""
        self.finish_line()
        self.files["live.csv"] += b"".join(self.lines[:1]) * (self.files["live.csv"] == self.header)
        missing = Counter(self.lines) - self.seen
        for torn in self.torn_lines:
            missing[next(line for line in self.lines if line.startswith(torn))] += 1
        self.files["export.csv"] = self.header + b"".join(
            line for line in self.lines if line in missing or line == self.lines[0]
        )

    def save(self):
        for path in self.directory.iterdir():
            path.unlink()
        for name, content in self.files.items():
            (self.directory / name).write_bytes(
                gzip.compress(content) if ".gz" in name else content
            )
            lines = content.splitlines(keepends=True)[1:]
            self.seen |= Counter(line for line in lines if line.endswith(b"\n"))
            self.torn_lines.update(line for line in lines if not line.endswith(b"\n"))


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.cluster) for seed in range(4, 40))]
)
def test_any_mix_of_files_and_runs_gives_the_whole_log(log_directory, store, monkeypatch, seed):
    if seed % 2:  # As in a large log, events then span several blocks and partitions.
        monkeypatch.setattr(event_table, "_BLOCK_SIZE", 16)
        monkeypatch.setattr(spool, "BATCH_SIZE", 32)
        monkeypatch.setattr(spool, "_INDEX_STEP", 4)
    rng = random.Random(seed)
    rows = generate_rows(rng)
    writer = LogWriter(log_directory, rng, rows)
    while len(writer.files["live.csv"]) < 200:
        writer.append()
    for step in range(24):
        if step == 0 or rng.random() < 0.5:
            writer.save()
            assert nb.monitor(log_directory, store=store).run.failures == {}
        writer.change_files()
    writer.write_unseen_rows()
    writer.save()
    nb.monitor(log_directory, store=store)

    expected = defaultdict(set)
    for sender, recipient, time in rows:
        expected[time[:10]].add(frozenset((sender, recipient)))
    corpus = nb.Corpus(store)
    assert {name: edges_of(corpus.graph(name)) for name in corpus.names} == expected
    assert count_stored_events(store) == Counter(rows)
