"""The one document that says how much of a store is committed."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field

from nbdask.errors import StoreError
from nbdask.store.chunks import Document, group_document
from nbdask.store.files import CONTROL, DamageError, Files
from nbdask.store.folder_lock import WRITER

FORMAT_VERSION = 2
ROOT = "zarr.json"
SPARE = f"{CONTROL}/manifest.json"


@dataclass
class Manifest:
    """The attributes of the root group. Replacing them is the commit."""

    tile_size: int
    generation: int = 0
    """The number of commits so far."""
    settled: bool = True
    """False from a writer's start to its orderly end."""
    lengths: dict[str, int] = field(default_factory=dict)
    """The committed length of each log, by path."""
    recipes: dict[str, Document] = field(default_factory=dict)
    """The measure and parameters of each group of results, by path."""
    made_from: dict[str, str] = field(default_factory=dict)
    """The group of descriptions behind each group of distances."""
    compacted: dict[str, int] = field(default_factory=dict)
    """The generation at which a group was last compacted, by path."""

    def place(self, path: str) -> str:
        """The folder of a group, or of a log in it. A compacted group has one that none had before.

        >>> Manifest(256, compacted={"edges": 7}).place("edges/records")
        'edges.7/records'
        """
        for group in (path, path.rpartition("/")[0]):
            if group in self.compacted:
                return f"{group}.{self.compacted[group]}{path.removeprefix(group)}"
        return path

    def write(self, files: Files) -> None:
        state = {"version": FORMAT_VERSION, **asdict(self)}
        document = group_document({"nbdask": state | {"checksum": digest(state)}})
        # The spare goes first, so that restoring it never takes back a commit.
        for key in (SPARE, ROOT):
            files.write(key, json.dumps(document, indent=1).encode())
            files.barrier()


def read_manifest(files: Files, key: str = ROOT) -> Manifest | None:
    """The manifest, or None where a store may be created. Any other folder is refused."""
    content = files.read(key)
    if content is None and _is_unused(files):
        return None
    content = content or files.read(key)  # A writer may have created it just now.
    try:
        document = json.loads(content or b"")
        state = document["attributes"]["nbdask"]
        version, checksum = state["version"], state.pop("checksum", None)
        if version > FORMAT_VERSION:  # Its checksum may follow other rules, so this comes first.
            raise StoreError(
                f"{files.location} has format version {version} and this nbdask reads version "
                f"{FORMAT_VERSION}: upgrade nbdask"
            )
        # Other fields may stand beside ours: `zarr.consolidate_metadata` adds one.
        is_whole = group_document({"nbdask": state}).items() <= document.items()
        if is_whole and checksum == digest(state):
            return Manifest(**{name: state[name] for name in state if name != "version"})
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    if key == ROOT and files.read(SPARE) is None:
        raise StoreError(f"{files.location} holds other files and is not an nbdask store")
    raise DamageError(files.location, key, "fails its checksum" if content else "is missing")


def digest(document: Document) -> str:
    """A short hash that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]


def _is_unused(files: Files) -> bool:
    """Whether the folder is empty, or holds only what a first writer makes before it commits."""
    children = [name for name in files.children() if name not in ("lost+found", ".DS_Store")]
    if children != [CONTROL]:
        return not children
    own = ("lock", WRITER, "manifest.json", ".partial")
    return all(name.endswith(own) for name in files.children(CONTROL))
