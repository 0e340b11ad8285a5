"""Decoding of byte streams, in blocks of whole lines."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, Any

from nbdask.errors import InputError, TooLargeError
from nbdask.formats.limits import MAX_ROW_BYTES

BLOCK_BYTES = 2**20
BYTE_ORDER_MARK = "\ufeff"
_NON_ASCII_LINE = re.compile(rb"[\x80-\xff][^\r\n]{0,4096}[\x80-\xff]*")
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_ADVICE = "if the file is text, pass its encoding as --encoding"


class EncodedStream(io.BufferedReader):
    """A byte stream with its text encoding: the user's, or else None until it is detected."""

    def __init__(self, stream: Any, encoding: str | None) -> None:
        super().__init__(stream)
        self.encoding = encoding

    def close(self) -> None:
        """Leave the underlying stream open, because its owner closes it."""


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"--encoding {encoding!r} is unknown; an example is cp1251") from None


def detect_encoding(data: bytes) -> str | None:
    r"""Return the encoding that the first non-ASCII line shows, or None if there is no such line.

    One line decides, so that neither the block size nor appended rows change the result.

    >>> [detect_encoding(data) for data in (b"a,b", b"Mu\xc3\xb1oz", b"Mu\xf1oz", b"\xff\xfea\0")]
    [None, 'utf-8', 'windows-1252', 'utf-16le']
    """
    if data.isascii() or not (match := _NON_ASCII_LINE.search(data)):
        return None
    from bs4 import UnicodeDammit

    # The padding completes a UTF-16 code unit. Latin-1 accepts any bytes, and so ends the
    # library's search before it tries other code pages.
    line = match[0].ljust(len(match[0]) + 2 + len(match[0]) % 2)
    result = UnicodeDammit(line, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return result.original_encoding if result.original_encoding in _ENCODINGS else "utf-8"


def read_head(stream: IO[bytes], size: int) -> bytes:
    """Return the first bytes without a byte-order mark, and UTF-16 or UTF-32 text as UTF-8."""
    stream.seek(0)
    head = stream.read(size)
    encoding = getattr(stream, "encoding", None)
    if not encoding and head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = detect_encoding(head)
    # A binary file in the same directory as text must keep its signature.
    if encoding and len("ab".encode(encoding)) > 3 and b"\0" in head[:4]:
        head = head.decode(encoding, "replace").encode()
    return head.removeprefix(codecs.BOM_UTF8)


def text_blocks(stream: IO[bytes]) -> Iterator[str]:
    """The stream from its start, with every line end as "\\n". Only the last may lack one."""
    newlines = io.IncrementalNewlineDecoder(None, True)
    line, text = 1, ""
    for chunk, is_final in _decode_chunks(stream):
        text += newlines.decode(chunk, is_final)
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(f"line {line}: a NUL byte; {_ADVICE}")
        cut = len(text) if is_final else text.rfind("\n") + 1
        # Concatenated files keep their byte-order marks.
        if block := text[:cut].removeprefix(BYTE_ORDER_MARK).replace("\n" + BYTE_ORDER_MARK, "\n"):
            yield block
            line += text.count("\n")
        text = text[cut:]
        check_row_length(len(text), line)


def whole_text(stream: IO[bytes]) -> str:
    """For formats that may be one long line."""
    return "".join(chunk for chunk, _ in _decode_chunks(stream)).removeprefix(BYTE_ORDER_MARK)


def numbered_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    lines = (line for block in text_blocks(stream) for line in block.removesuffix("\n").split("\n"))
    return enumerate(lines, 1)


def check_row_length(length: int, line: int) -> None:
    if length > MAX_ROW_BYTES:
        raise TooLargeError(f"line {line}: a row is past the limit of {MAX_ROW_BYTES >> 20} MiB")


def _decode_chunks(stream: IO[bytes]) -> Iterator[tuple[str, bool]]:
    """Yield the decoded stream in chunks, each with whether it is the last."""
    stream.seek(0)
    encoding = getattr(stream, "encoding", None)
    decoder, offset, data = None, 0, b"start"
    while data:
        data = stream.read(BLOCK_BYTES)
        if not encoding and not data.isascii():
            data += stream.read(2**13)  # The deciding line may continue past the block.
            encoding = detect_encoding(data)
            if isinstance(stream, EncodedStream):
                stream.encoding = encoding
        if encoding and not decoder:
            decoder = codecs.getincrementaldecoder(encoding)()
        offset += len(data)
        try:
            yield decoder.decode(data, not data) if decoder else data.decode("ascii"), not data
        except UnicodeError as error:
            tail_size = len(getattr(error, "object", data)) - getattr(error, "start", 0)
            line = _find_line(stream, offset - tail_size, str(encoding))
            raise InputError(f"line {line}: not valid {encoding}; {_ADVICE}") from None


def _find_line(stream: IO[bytes], offset: int, encoding: str) -> int:
    """Return the number of the line at a byte offset. The bytes before it must be valid."""
    stream.seek(0)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    line = 1
    for start in range(0, offset, BLOCK_BYTES):
        data = stream.read(min(BLOCK_BYTES, offset - start))
        line += decoder.decode(data, start + len(data) == offset).count("\n")
    return line
