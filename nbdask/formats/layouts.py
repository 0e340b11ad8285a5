"""Directory layouts in which several files are one data set. These functions see only names."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from nbdask.formats import netzschleuder, ogb

OGB_FILE = re.compile(rf"({'|'.join(ogb.PARTS)})(\.csv(?:\.\w+)?)")
_OGB_MARKER = re.compile(r"(?:(.*)/)?num-node-(?:list|dict)\.csv(?:\.\w+)?")
_OGB_SIDE_FILE = r"(?:(?:raw|split|mapping|processed)/|RELEASE_v\d+\.txt$)"
_PARTITION = r"[^/=]+=[^/]*/"
_PARTITIONED_FILE = re.compile(
    rf"(?:(.*?)/)??(?:{_PARTITION})+(?:[^/]+\.(?:parquet|pq)|\d{{6}}_\d+(?:_copy_\d+)?)"
)
_PARQUET_PART = re.compile(
    r"(?:(.*)/)?(?:part[-.](\d+)(?:(?<=\d{5})-[^/]*|\.\w+)?|[0-9a-f]{32}-(\d+))\.parquet"
)
"""Only Spark, which counts in five digits, writes more after the number than a compression."""
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Dataset(NamedTuple):
    directory: str
    parts: dict[str, str]
    """The names of the files to read, by their roles."""
    side_files: list[str]


def find_ogb_datasets(names: Collection[str]) -> Iterator[Dataset]:
    directories = {match[1] or "" for name in names if (match := _OGB_MARKER.fullmatch(name))}
    for directory in sorted(directories):
        parts = {}
        for name in names:
            parent, _, base = name.rpartition("/")
            if parent == directory and (match := OGB_FILE.fullmatch(base)):
                parts[match[1]] = name
        root, _, base = directory.rpartition("/")
        root = root if base == "raw" else directory
        own = _OGB_SIDE_FILE if base == "raw" else r"[^/]+\.csv(?:\.\w+)?$|relations/"
        pattern = re.compile(f"{re.escape(root + '/' * bool(root))}(?:{own})")
        side_files = [name for name in names if pattern.match(name) and name not in parts.values()]
        yield Dataset(root, parts, side_files)


def find_netzschleuder_datasets(names: Collection[str]) -> Iterator[Dataset]:
    for name in names:
        directory, slash, base = name.rpartition("/")
        if base == netzschleuder.PROPERTIES:
            parts = {
                part: directory + slash + part
                for part in (netzschleuder.EDGES, netzschleuder.NODES)
            }
            if all(part in names for part in parts.values()):
                yield Dataset(directory, parts, [name])


def find_parquet_datasets(names: Collection[str]) -> Iterator[Dataset]:
    """Yield the tables of Dask, Spark, Hive or Arrow. A part's role is its relative path."""
    parts: dict[str, dict[str, str]] = {}
    complete = set()
    for name in names:
        if match := _PARTITIONED_FILE.fullmatch(name) or _PARQUET_PART.fullmatch(name):
            directory = match[1] or ""
            parts.setdefault(directory, {})[name[len(directory) :].removeprefix("/")] = name
            if match.re is _PARTITIONED_FILE or int(match[2] or match[3]) == 0:
                complete.add(directory)
    return (Dataset(directory, parts[directory], []) for directory in sorted(complete))


def parse_partitions(path: str) -> dict[str, str]:
    """Return the columns that Hive stores in directory names.

    >>> parse_partitions("year=2020/city=New%20York/part-0.parquet")
    {'year': '2020', 'city': 'New York'}
    """
    pairs = (part.partition("=") for part in path.split("/")[:-1])
    return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, _, value in pairs}
