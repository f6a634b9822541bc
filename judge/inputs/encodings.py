"""Work out how a text file is encoded, or say why that can't be known."""

import codecs
import re
from typing import BinaryIO

from judge.core.errors import InputError, Place

_CHUNK_BYTES = 2**20
_SAMPLE_BYTES = 2**16
_SAVE_AS_UTF8 = 'Save it again as UTF-8 (in Excel, "CSV UTF-8").'

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_STARTS = (b"PK\x03\x04", b"\x1f\x8b", b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0", b"PAR1")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def detect_encoding(file: BinaryIO, place: Place) -> str:
    """The name of a codec that decodes the whole file."""
    head = file.read(_SAMPLE_BYTES)
    declared = next((name for mark, name in _MARKS if head.startswith(mark)), None) or _unmarked_utf16(head)
    if declared in (None, "utf-8-sig") and _is_binary(head):
        raise InputError("This is not a text file. If it is an archive, unpack it; else save it as UTF-8 text.", place)
    bad_line = _first_bad_line(file, declared or "utf-8")
    if bad_line is None:
        return declared or "utf-8"
    if declared is None:
        from judge.inputs.code_pages import guess_code_page

        file.seek(0)
        if code_page := guess_code_page(file.read()):
            return code_page
    raise InputError(
        f"The encoding of this line is damaged, mixed or unknown. {_SAVE_AS_UTF8}", Place(place.file, bad_line)
    )


def _unmarked_utf16(head: bytes) -> str | None:
    """Spaces, digits and line ends give UTF-16 zero bytes, nearly all on the same side."""
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) * 40 <= len(head) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_binary(head: bytes) -> bool:
    return head.startswith(_BINARY_STARTS) or len(_CONTROL.findall(head)) * 20 > len(head)


def _first_bad_line(file: BinaryIO, encoding: str) -> int | None:
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        while chunk := file.read(_CHUNK_BYTES):
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        good_bytes = file.tell() - len(error.object) + error.start
        file.seek(0)
        return file.read(good_bytes).decode(encoding, "replace").count("\n") + 1
    return None
