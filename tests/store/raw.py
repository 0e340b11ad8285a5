"""Access to a store's files below the catalogue."""

from contextlib import suppress

from compression import zstd

from nbdask.store import Store, open_files
from nbdask.store.manifest import digest


def read_all_bytes(directory):
    """Return the paths and the raw and decompressed content of every file under `directory`."""
    parts = []
    for path in directory.rglob("*"):
        parts.append(bytes(path.relative_to(directory)))
        if path.is_file():
            parts.append(content := path.read_bytes())
            with suppress(zstd.ZstdError, EOFError):
                parts.append(zstd.decompress(content[:-4]))
    return b"\n".join(parts)


def append_raw_records(directory, records, *, commit=True):
    """Append catalogue records verbatim, as release 0.1.0 did, and stop as if killed."""
    files = open_files(directory)
    files.lock()
    store = Store(files)
    store.begin()
    log = store.log("catalogue/records")
    for record in records:
        log.append_record(record)
    if commit:
        store.commit()
    else:
        for array, chunk, index in log.unwritten():
            array.write(chunk, index)
    files.unlock()


def make_input_records(member, name, location, failures=None):
    """Return the records of an input that gave a graph with the content of `member`."""
    key = digest({"location": location, "name": name})
    origin = {"key": key, "name": name, "location": location, "position": 50, "options": {}}
    origin |= {"fingerprint": "0", "names": [name], "failures": failures or {}}
    graph = {field: getattr(member, field) for field in member._fields[:9]}
    return [{"input": origin}, {"graph": graph | {"name": name, "origin": key}}]


def get_member(directory, name):
    return Store(open_files(directory)).catalogue.members[name]
