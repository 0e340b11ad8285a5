"""The table of formats, and how a file finds its own."""

import re
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import IO

from nbdask.errors import InputError
from nbdask.formats import (
    adjacency,
    arrays,
    columnar,
    delimited,
    dot,
    gdf,
    gml,
    graph6,
    mail,
    markup,
    matlab,
    matrixmarket,
    metis,
    nodelink,
    pajek,
    postfix,
    tntp,
    ucinet,
    workbooks,
)
from nbdask.formats.matrices import MATRIX_FORMATS
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.vocabulary import named_ends
from nbdask.formats.text import read_head


@dataclass(frozen=True)
class Format:
    suffixes: str = ""
    signature: bytes | None = None
    """A pattern for how such a file starts, which outranks any suffix."""
    _: KW_ONLY
    confirmation: bytes | None = None
    """A weaker pattern, which together with one of the suffixes outranks any signature."""
    reader: Callable[[IO[bytes], ReadOptions], Iterator[Records]] | None = None
    """For the formats that are more than a table."""
    open_table: Callable[[IO[bytes], ReadOptions], Table] | None = None
    """For the formats that can hold a log."""

    def read(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
        if self.reader:
            return self.reader(stream, options)
        assert self.open_table
        return columnar.read_table(self.open_table(stream, options), options)


_COMMENTS = rb"(?:\s*+[#%][^\r\n]*+)*+\s*+"
_XML = rb"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^\[>]*+(?:\[.*?\])?>\s*+)*+<(?:\w+:)?"
_GML = _COMMENTS + rb'(?i:(?:(?:Creator|Version)\s++(?:"[^"]*+"|\S++)\s++)*+graph\s*\[)'
_PAJEK = _COMMENTS + rb"(?i:\*(?:vertices\s+\d|network\b))"
_MAIL = rb"From \S[^\n]*\n[\w-]+:\s|(?i:Message-ID|Return-Path|Received|Delivered-To): "
_DOT = (
    rb"(?:\s++|//[^\n]*+|#[^\n]*+|/\*.*?\*/)*+"
    rb'(?i:(?:strict\s++)?(?:di)?graph)(?:\s*+"[^"]*+"|\s++[\w.\x80-\xff]++)?\s*+\{(?![\'}])'
)
_POSTFIX = rb"(?:-- [^\n]*+\n)?" + postfix.TIMESTAMP + rb"(?= ).*?" + postfix.PROGRAM
_METIS = (
    rb"(?!\s*%++\s*(?i:MatrixMarket)|\s*% ?(?:a?sym|bip) \w*(?:weighted|positive|signed|dynamic))"
    + _COMMENTS
    + rb"\d++(?:[ \t]++\d++){1,3}[ \t]*+[\r\n]"
)
_ZIP = rb"PK\x03\x04"

FORMATS: dict[str, Format] = {
    "edges": Format(
        ".txt .csv .tsv .tab .dat .edges .edge .edgelist .el .ncol .log",
        reader=delimited.read_delimited,
        open_table=delimited.open_delimited,
    ),
    "matrix": Format(reader=delimited.read_delimited),
    "incidence": Format(reader=delimited.read_delimited),
    "adjlist": Format(".adjlist", reader=adjacency.read_adjacency_list),
    "konect": Format(".konect", rb"\s*%[ \t]*(sym|asym|bip)\b", open_table=delimited.open_konect),
    "mtx": Format(".mtx .mm", rb"(?i)\s*%+\s*MatrixMarket", reader=matrixmarket.read_matrix_market),
    "gml": Format(".gml", _GML, reader=gml.read_gml),
    "graphml": Format(".graphml .graphmlz .xml", _XML + rb"graphml\b", reader=markup.read_graphml),
    "gexf": Format(
        ".gexf", _XML + rb"gexf\b", reader=markup.read_gexf, open_table=markup.open_gexf
    ),
    "pajek": Format(".net .paj", _PAJEK, reader=pajek.read_pajek),
    "jsonl": Format(
        ".jsonl .ndjson", rb'\s*\{\s*"[^\r\n]*\}\s*[\r\n]\{', open_table=nodelink.open_json_lines
    ),
    "json": Format(
        ".json .cyjs",
        rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])',
        reader=nodelink.read_json,
        open_table=nodelink.open_json,
    ),
    "sif": Format(".sif", reader=adjacency.read_sif),
    "metis": Format(".graph .metis", confirmation=_METIS, reader=metis.read_metis),
    "graph6": Format(
        ".g6 .s6 .graph6 .sparse6",
        rb">>(graph|sparse)6<<",
        confirmation=rb":?[?-~]++(?:[\r\n]|\Z)",
        reader=graph6.read_graph6,
    ),
    "numpy": Format(
        ".npz .npy",
        rb"\x93NUMPY|PK\x03\x04.{26}\w+\.npy",
        confirmation=_ZIP,
        reader=arrays.read_numpy,
    ),
    "parquet": Format(".parquet .pq", rb"PAR1[\x00-\x08\x15]", open_table=columnar.open_parquet),
    "arrow": Format(
        ".arrow .arrows .feather .ipc", rb"ARROW1\x00|\xff{4}", open_table=columnar.open_arrow
    ),
    "mail": Format(".mbox .mbx .eml", _MAIL, open_table=mail.open_mail),
    "postfix": Format("", _POSTFIX, open_table=postfix.open_postfix),
    "xlsx": Format(
        " ".join(workbooks.WORKBOOK_SUFFIXES),
        _ZIP + rb".*?xl/(?:workbook|worksheets|_rels)",
        confirmation=_ZIP,
        reader=workbooks.read_workbook,
        open_table=workbooks.open_workbook,
    ),
    "matlab": Format(
        ".mat",
        rb"MATLAB \d\.\d MAT-file",
        confirmation=rb"[^\0]{0,3}\0",  # Version 4 has no signature.
        reader=matlab.read_matlab,
    ),
    "dot": Format(".dot .gv", _DOT, reader=dot.read_dot),
    "dl": Format(".dl", rb"(?i)\s*+DL[\s,]++(?:N[RCM]?|FORMAT)\s*+=", reader=ucinet.read_dl),
    "gdf": Format(".gdf", rb"(?i)\s*+(?:node|edge)def>", reader=gdf.read_gdf),
    "tntp": Format(".tntp", rb"(?:\s*+~[^\n]*+)*+\s*+<NUMBER OF ", reader=tntp.read_tntp),
}
SUFFIXES = {suffix: name for name, entry in FORMATS.items() for suffix in entry.suffixes.split()}
COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".tbz", ".txz", ".tzst")

_UNREADABLE = {
    "a document or old spreadsheet: save it as CSV": rb"PK\x03.*(_Types|xl/|mimetype)|\xd0\xcf",
    "an archive: give it the suffix .zip or .tar": rb"PK\x03\x04|.{257}ustar[\0 ]",
    "a pickle, which could run code and is never loaded": rb"\x80[\x02-\x05]",
    "packed with 7z or RAR: use gzip, bzip2, xz, zstd or zip": rb"7z\xbc\xaf|Rar!\x1a",
    "a web page, as a failed download leaves": rb"(?i)\s*<(!DOCTYPE html|html)",
    "a Git LFS pointer: fetch the file with git lfs pull": rb"version https://git-lfs",
    "a multi-line adjacency list: export GraphML or GML": _COMMENTS
    + rb"(\S++ 0\r?\n)*+(\([^)]*+\)|\S++) \d++\r?\n(\([^)]*+\)|\S++) \{['}]",
}
_FOREIGN_SUFFIXES = {
    ".lgl": "LGL", ".tgf": "TGF", ".gw": "LEDA", ".col": "DIMACS", ".clq": "DIMACS",
    ".dimacs": "DIMACS", ".d6": "digraph6",
}  # fmt: skip
"""Text formats whose lines could pass for edges."""
_PATTERNS = {
    name: re.compile(entry.signature, re.DOTALL)
    for name, entry in FORMATS.items()
    if entry.signature
}
_REFUSALS = {re.compile(pattern, re.DOTALL): cause for cause, pattern in _UNREADABLE.items()}
_TWO_IDS = re.compile(_COMMENTS + rb"\d++[ \t,;]++\d")
_MAY_START_WITH_IDS = ("adjlist", "konect", "mtx", "sif", "metis", "tntp")
_STORAGE_FORMATS = ("numpy", "parquet", "arrow", "json", "jsonl", "mtx", "xlsx", "matlab", "dot")
"""For these, --format edges or matrix says what the content means, and not how to parse it."""
_HEAD_BYTES = 2**14


def identify(
    stream: IO[bytes], file_name: str, options: ReadOptions, modified: float | None = None
) -> Format:
    """Return the format of a file whose modification time is `modified`."""
    name = _find_format_name(stream, file_name, options)
    if name == "postfix":
        return replace(FORMATS[name], open_table=partial(postfix.open_postfix, modified=modified))
    return FORMATS[name]


def _find_format_name(stream: IO[bytes], file_name: str, options: ReadOptions) -> str:
    """By --format, or else by how the content starts, or else by the suffix."""
    head = read_head(stream, _HEAD_BYTES)
    if not head.strip() and len(head) < _HEAD_BYTES - 3:
        raise InputError("the file is empty")
    stem, own_suffix = split_name(file_name)
    suffix = SUFFIXES.get(own_suffix, "edges")
    if (confirmation := FORMATS[suffix].confirmation) and re.match(confirmation, head):
        signed: str | None = suffix
    else:
        signed = next((name for name, pattern in _PATTERNS.items() if pattern.match(head)), None)
    is_meaning = signed in _STORAGE_FORMATS and options.format in ("edges", *MATRIX_FORMATS)
    if options.format and not is_meaning:
        return options.format
    if signed:
        return "jsonl" if (signed, suffix) == ("json", "jsonl") else signed
    for pattern, cause in _REFUSALS.items():
        if pattern.match(head):
            raise InputError(f"this is {cause}")
    if not own_suffix and (foreign := _FOREIGN_SUFFIXES.get(PurePath(stem).suffix.lower())):
        raise InputError(f"{foreign} is not read: export GraphML or GML, or say --format edges")
    # Other text has these suffixes too: MATLAB's `save -ascii` and FSL write it as .mat.
    is_table = suffix in ("edges", "matlab", "xlsx", "gdf")
    return "edges" if is_table or _is_edge_list(head, suffix) else suffix


def _is_edge_list(head: bytes, suffix: str) -> bool:
    """Whether a file is plainly an edge list, though its suffix says otherwise."""
    top = re.split(r"[\r\n#]", head.lstrip().decode("ascii", "replace"))[0]
    cells = re.split(r"[\t,;]|\s+", top)
    if len(cells) < 20 and not top.startswith(("{", "[", "<", "%")) and named_ends(cells):
        return suffix != "mail"
    return suffix not in _MAY_START_WITH_IDS and bool(_TWO_IDS.match(head))


def split_name(file_name: str) -> tuple[str, str]:
    """A file's name without its format and compression suffixes, and its format or archive suffix.

    >>> split_name("web.2001.TXT.gz"), split_name("jazz.net.zip")
    (('web.2001', '.txt'), ('jazz', '.zip'))
    """
    stem, found = file_name, ""
    for suffixes in (COMPRESSION_SUFFIXES, ARCHIVE_SUFFIXES, SUFFIXES):
        rest, dot, last = stem.rpartition(".")
        if rest and not rest.endswith("/") and (suffix := dot + last.lower()) in suffixes:
            stem = rest
            found = found or ("" if suffix in COMPRESSION_SUFFIXES else suffix)
    return stem, found
