"""Fuzz the readers of graph formats, under caps on memory and on the CPU time of each file.

    python -m tests.formats.fuzz SEED COUNT [NAME...]

It prints each file that gave neither a graph nor a one-line error, and keeps a copy of it.
"""

import logging
import random
import re
import resource
import signal
import sys
import tempfile
from itertools import islice
from pathlib import Path

import nbdask as nb
from nbdask.formats import Failure, ReadOptions, discover, read_events
from tests.formats.test_round_trips import WRITERS, mutated, random_graph

NAMES = [
    "net.mtx", "dense.mtx", "net.gml", "net.graphml", "net.gexf", "net.net", "net.json",
    "net.graph", "net.npz", "net.adjlist", "net.sif", "net.g6", "net.s6", "net.dl", "edges.dl",
    "net.dot", "net.gdf", "net.tntp", "net.mat", "net.feather", "net.parquet",
]  # fmt: skip
LOG_NAMES = ["net.mbox", "postfix.log", "dynamic.gexf"]
MAX_MEMORY_BYTES = 2**30
"""In addition to the address space after the imports."""
MAX_CPU_SECONDS = 5
MAX_GRAPHS = 1000
REPEATED_BYTES = 200_000


class CpuTimeout(BaseException):
    """Not an `Exception`, which a reader would turn into an `InputError`."""


def raise_timeout(*_):
    raise CpuTimeout


def mutate_content(content, generator):
    """Damage bytes, inflate a number to find allocations, or repeat a run to find slow paths."""
    choice = generator.random()
    if choice < 0.15 and (numbers := list(re.finditer(rb"\d+", content))):
        match = generator.choice(numbers[: generator.choice([4, len(numbers)])])
        number = generator.choice([b"99999", b"49999999", b"99999999", b"4294967296"])
        return content[: match.start()] + number + content[match.end() :]
    if choice < 0.3:
        start = generator.randrange(len(content))
        run = content[start : start + generator.choice([1, 1, 2, 3, 8, 30])]
        suffix = generator.choice([content[start:], b""])
        return content[:start] + run * (REPEATED_BYTES // len(run)) + suffix
    if choice < 0.5:
        index = generator.randrange(len(content))
        return content[:index] + generator.randbytes(1) + content[index + 1 :]
    return mutated(content, generator)


def check_file(path, options):
    for source in discover(path, options).sources:
        for item in islice(source.read(), MAX_GRAPHS):
            if isinstance(item, Failure):
                assert item.cause.isprintable(), item.cause
                assert not re.search("fit in memory|allocate|malloc|MemoryError", item.cause), item
    if path.name in LOG_NAMES:
        try:
            assert all(len(part.sources) == len(part.times) for part in read_events(path))
        except nb.NbdaskError as error:
            assert "fit in memory" not in str(error)  # noqa: PT017


def run_fuzzer(seed, count, names, directory):
    """Return the number of failures."""
    logging.disable(logging.WARNING)
    originals = {name: WRITERS[name](random_graph(seed, 5)) for name in names}
    for name, content in {**originals, "warm.txt": b"1 2\n" * REPEATED_BYTES}.items():
        (directory / name).write_bytes(content)
        assert nb.read(directory / name).n_edges
        check_file(directory / name, ReadOptions())
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + MAX_MEMORY_BYTES,) * 2)
    signal.signal(signal.SIGVTALRM, raise_timeout)
    failure_count = 0
    for name, content in originals.items():
        generator, path = random.Random(f"{name}{seed}"), directory / name
        for index in range(count):
            path.write_bytes(mutate_content(content, generator))
            options = ReadOptions(**generator.choice([{}, {}, {"min_weight": 3}, {"density": 0.3}]))
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
            try:
                check_file(path, options)
            except (Exception, CpuTimeout) as error:
                failure_count += 1
                print(f"{path.rename(directory / f'{index}-{name}')}: {error!r:.300}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return failure_count


if __name__ == "__main__":
    seed, count, *names = sys.argv[1:]
    names = names or NAMES + LOG_NAMES
    directory = Path(tempfile.mkdtemp(prefix="nbdask-fuzz-"))
    failure_count = run_fuzzer(int(seed), int(count), names, directory)
    print(f"{failure_count} failures in {len(names) * int(count):,} files")
    sys.exit(bool(failure_count))
