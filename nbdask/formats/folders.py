"""Which files of a folder or an archive are networks, which belong together, and their names."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from nbdask.errors import InputError, TooLargeError
from nbdask.formats import layouts, ogb, tu
from nbdask.formats.files import ZIP_SIGNATURES, File
from nbdask.formats.limits import MAX_ARCHIVE_NESTING
from nbdask.formats.listing import Listing, sibling
from nbdask.formats.options import ReadOptions
from nbdask.formats.registry import ARCHIVE_SUFFIXES, split_name
from nbdask.formats.source import READ_ERRORS, Failure, Source, SourceKind

_TU_PARTS = (tu.EDGES, tu.INDICATOR, *tu.METADATA)
_TU_FILE = re.compile(rf"(.+?)_({'|'.join(_TU_PARTS + tu.UNUSED)})(\.txt(?:\.\w+)?)")
_MAILDIR_FILE = re.compile(r"(?:(.*?)/)??(?:\.[^/]+/)?(cur|new|tmp)/[^/.][^/]*")
_NO_NETWORK = re.compile(
    r"(?:^|/)(?:\.|~\$|__MACOSX/|__pycache__/)|\.zarr/|~$"
    # Networks of citations, and those of the copying model, are named so in lower case.
    r"|(?:^|/)(?:read_?me|(?-i:LICEN[CS]E|COPYING|CITATION)|thumbs\.db|desktop\.ini)\b[^/]*$"
    r"|(?:^|/)(?:licen[cs]e|changelog|makefile)(?:\.txt)?$"
    r"|[_-]readme(?:\.\w+)?$|(?:^|/)(?:dovecot[.-][^/]*|maildirfolder|maildirsize)$"
    r"|(?:^|/)_(?:SUCCESS|metadata|common_metadata)$"
    r"|\.(?:md|rst|pdf|html?|docx?|png|jpe?g|gif|svg|py|ipynb|r|sh|bib|cff|tex|ya?ml|toml|bak|md5|sha256)$",
    re.IGNORECASE,
)
_PIPERMAIL_VOLUME = re.compile(
    r"(?:^|/)(?:\d{4}(?:-[A-Z][a-z]+|q\d)?|Week-of-Mon-\d{8})\.txt(?:\.gz)?$"
)
_KONECT_SIDE_FILE = re.compile(r"(?:meta|ent|rel)\.")
_TNTP_SIDE_FILE = re.compile(r"_(?:trips|nodes?|flows?)\.tntp(?:\.\w+)?$", re.IGNORECASE)
_SUITESPARSE_HEADER = re.compile(rb"^% (?:SuiteSparse|UF Sparse) Matrix Collection", re.MULTILINE)
_DATASET_FINDERS: dict[SourceKind, Callable[[Collection[str]], Iterator[layouts.Dataset]]] = {
    "ogb": layouts.find_ogb_datasets,
    "netzschleuder": layouts.find_netzschleuder_datasets,
    "parquet": layouts.find_parquet_datasets,
}
_HETEROGENEOUS_OGB = "a heterogeneous OGB data set is not read: pass one of its edge.csv.gz files"
_DIGITS = re.compile(r"([0-9]+)")


@dataclass
class Sorter:
    """Turns listings into sources, and remembers what it passed over."""

    options: ReadOptions
    ignored: list[str] = field(default_factory=list)

    def sources(self, listing: Listing) -> list[Source]:
        self.ignored += listing.skipped
        if not listing.single:
            return self._collection(listing, "", 0)
        ((name, file),) = listing.files.items()
        assert isinstance(file, File)
        if (match := _TU_FILE.fullmatch(name)) and (parts := _tu_siblings(file, match)):
            if match[2] == tu.EDGES:
                return [Source(match[1], file.location, self.options, parts, "tu")]
            self.ignored.append(name)
            return []
        if (match := layouts.OGB_FILE.fullmatch(name)) and match[1] == ogb.EDGES:
            found = {part: sibling(file, part + match[2]) for part in ogb.PARTS}
            if found[ogb.NODE_COUNTS]:
                parts = {part: one for part, one in found.items() if one}
                return [Source(ogb.EDGES, file.location, self.options, parts, "ogb")]
        return self._file(name, file, 0)

    def _collection(self, listing: Listing, prefix: str, depth: int) -> list[Source]:
        names = sorted(listing.files, key=natural_key)
        files = {name: file for name in names if isinstance(file := listing.files[name], File)}
        found = [*self._mail_folders(files, listing, prefix), *self._tu_sets(files, prefix)]
        found += self._take_datasets(files, listing, prefix)
        side_files = _find_side_files(files)
        for name in names:
            entry = listing.files[name]
            if isinstance(entry, File) and name not in files:
                continue
            if _NO_NETWORK.search(name) or name in side_files:
                self.ignored.append(_join(prefix, name))
            elif isinstance(entry, File):
                found += self._file(_join(prefix, name), entry, depth)
            else:
                found.append(failed(split_name(name)[0], f"{listing.location}/{name}", entry))
        return sorted(found, key=lambda source: natural_key(source.name))

    def _file(self, name: str, file: File, depth: int) -> list[Source]:
        stem, suffix = split_name(name)
        try:
            if (suffix in ARCHIVE_SUFFIXES or not suffix) and _is_archive(file, suffix):
                return self._archive(stem, file, depth + 1)
        except READ_ERRORS as error:
            return [failed(stem, file.location, error)]
        return [Source(stem, file.location, self.options, {name.rpartition("/")[2]: file})]

    def _archive(self, stem: str, file: File, depth: int) -> list[Source]:
        if depth > MAX_ARCHIVE_NESTING:
            raise TooLargeError(f"archives nest past the limit of {MAX_ARCHIVE_NESTING} levels")
        own_name = stem.rpartition("/")[2]
        listing = Listing(own_name, file.location)
        for name, member in file.list_members().items():
            parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
            # Most archives hold one folder of their own name, which would only be said twice.
            short = "/".join(parts[len(parts) > 1 and parts[0] == own_name :])
            listing.files[name if short in listing.files else short] = member
        found = self._collection(listing, stem, depth)
        if not found:
            raise InputError("the archive holds no network")
        if len(found) == 1 and found[0].name == f"{stem}/{own_name}":
            return [replace(found[0], name=stem)]
        return found

    def _tu_sets(self, files: dict[str, File], prefix: str) -> Iterator[Source]:
        """Takes the files of each set out of `files`."""
        sets: dict[str, dict[str, str]] = {}
        for name in files:
            if (
                ".txt" in name
                and (match := _TU_FILE.fullmatch(name))
                and not _NO_NETWORK.search(match[1])
            ):
                sets.setdefault(match[1], {})[match[2]] = name
        for stem, names in sets.items():
            if tu.is_set(names):
                taken = {part: files.pop(name) for part, name in names.items()}
                parts = {part: taken[part] for part in _TU_PARTS if part in taken}
                *folders, own_name = _join(prefix, stem).split("/")
                name = "/".join(folders + [own_name] * (folders[-1:] != [own_name]))
                yield Source(name, next(iter(parts.values())).location, self.options, parts, "tu")

    def _take_datasets(
        self, files: dict[str, File], listing: Listing, prefix: str
    ) -> Iterator[Source]:
        """Yield a source for each data set of `layouts`, and remove its files from `files`."""
        for kind, find_datasets in _DATASET_FINDERS.items():
            names = dict.fromkeys(name for name in files if not _NO_NETWORK.search(name))
            for directory, roles, side_files in list(find_datasets(names)):
                parts = {role: files.pop(name) for role, name in roles.items() if name in files}
                self.ignored += [
                    _join(prefix, name) for name in side_files if files.pop(name, None)
                ]
                name = split_name(_join(prefix, directory) or listing.root)[0]
                location = _join(listing.location, directory)
                if parts:
                    yield Source(name, location, self.options, parts, kind)
                else:
                    yield failed(name, location, InputError(_HETEROGENEOUS_OGB))

    def _mail_folders(
        self, files: dict[str, File], listing: Listing, prefix: str
    ) -> Iterator[Source]:
        """Yield a source for each mailbox of several files, and remove those from `files`."""
        boxes: dict[str, dict[str, File]] = {}
        for name in list(files):
            if self.options.format == "mail" and not _NO_NETWORK.search(name):
                folder = ""
            elif (match := _MAILDIR_FILE.fullmatch(name)) and (
                (match[1] or "") in boxes or _is_message(files[name])
            ):
                folder = match[1] or ""
                if match[2] == "tmp":
                    # A message in tmp is still being delivered.
                    self.ignored.append(_join(prefix, name))
                    del files[name]
                    continue
            elif not _NO_NETWORK.search(name) and (
                name.lower().endswith(".eml") or _is_pipermail_volume(name, files[name])
            ):
                folder = name.rpartition("/")[0]
            else:
                continue
            boxes.setdefault(folder, {})[name] = files.pop(name)
        for folder, messages in boxes.items():
            # Pipermail keeps a compressed copy beside each volume.
            for name in [f"{name}.gz" for name in messages if f"{name}.gz" in messages]:
                self.ignored.append(_join(prefix, name))
                del messages[name]
            name, location = _join(prefix, folder) or listing.root, _join(listing.location, folder)
            yield Source(name, location, self.options, messages, "mail")


def failed(name: str, location: str | None, error: BaseException) -> Source:
    return Source(name, location, outcome=Failure.of(name, location, error))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Puts day-2 before day-10."""
    parts = _DIGITS.split(name.casefold())
    return [int(part[:100]) if at % 2 else part for at, part in enumerate(parts)], name


def _join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def _find_side_files(files: dict[str, File]) -> set[str]:
    """Return the files that describe a KONECT, TNTP or SuiteSparse network beside them."""
    konect_directories = {name.rpartition("/")[0] for name in files if "/out." in "/" + name}
    matrices = {
        stem: file
        for name, file in files.items()
        for stem, suffix in [split_name(name)]
        if suffix == ".mtx"
    }
    is_suitesparse = cache(
        lambda stem: bool(_SUITESPARSE_HEADER.search(_read_head(matrices[stem])))
    )
    side_files = set()
    for name in files:
        directory, _, base = name.rpartition("/")
        # The side files of NAME.mtx are called NAME_b.mtx, NAME_nodename.txt and so on.
        owners = {name[: match.start()] for match in re.finditer("_(?=[^/]*$)", name)}
        if (
            (directory in konect_directories and _KONECT_SIDE_FILE.match(base))
            or _TNTP_SIDE_FILE.search(base)
            or (
                any(is_suitesparse(stem) for stem in owners if stem in matrices)
                and not _names_own_problem(files[name], split_name(base)[0])
            )
        ):
            side_files.add(name)
    return side_files


def _names_own_problem(file: File, stem: str) -> bool:
    """Return whether a SuiteSparse file is a main matrix, as cage3_new would be beside cage3."""
    name = re.escape(os.fsencode(stem))
    return bool(re.search(rb"\n% name: \S+/" + name + rb"\s+% (?:\[|id:)", _read_head(file)))


def _read_head(file: File) -> bytes:
    """Return the first bytes, or none if the file is unreadable, which reading it will report."""
    try:
        with file.open() as stream:
            return stream.read(4096)
    except READ_ERRORS:
        return b""


def _is_pipermail_volume(name: str, file: File) -> bool:
    """Replies cross the volumes of a Mailman archive, so those are read as one mailbox."""
    is_volume = _PIPERMAIL_VOLUME.search(name)
    return bool(is_volume and re.match(rb"From \S+ at \S+ ", _read_head(file)))


def _is_message(file: File) -> bool:
    return bool(re.match(rb"(From .*\n)?([\w-]+:.*\n([ \t].*\n)*){2}", _read_head(file)))


def _is_archive(file: File, suffix: str) -> bool:
    with file.open() as stream:
        head = stream.read(512)
    # Spreadsheets and .npz files are zip files too.
    document = re.search(rb"\.npy|\[Content_Types\]|xl/|docProps/|_rels/|mimetype", head[30:60])
    is_zip = head[:4] in ZIP_SIGNATURES and (suffix == ".zip" or not document)
    return is_zip or head[257:262] == b"ustar"


def _tu_siblings(file: File, match: re.Match[str]) -> dict[str, File]:
    parts = {
        part: found
        for part in _TU_PARTS
        if (found := sibling(file, f"{match[1]}_{part}{match[3]}"))
    }
    return parts if tu.EDGES in parts and tu.is_set(parts) else {}
