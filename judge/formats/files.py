"""Reads text files however they were saved, lists a folder's files, and writes ours whole or not at all."""

import codecs
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES

# Unicode, and what Windows, Excel and old Macs save. Among all that chardet knows, rare ones win on short text.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp850", "cp874"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "gb18030", "cp949", "big5"),
)
# Plenty to tell a code page. More would let one stray byte, far into a UTF-8 file, turn all of it into one.
_SAMPLE_BYTES = 2**11
_SAVE_AS_UTF8 = 'Save it again as UTF-8 (in Excel, "CSV UTF-8").'

_SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx", "__pycache__"})


def display_path(path: Path) -> str:
    """The path as the user would name it: relative to the working folder when it lies inside it."""
    try:
        return str(Path(os.path.normpath(path.absolute())).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


@contextmanager
def open_bytes(path: Path, any_size: bool = False) -> Iterator[BinaryIO]:
    """A user's file, open for reading. Every way in which that can fail is an `InputError`.

    `any_size` is for a reader that never holds the file, or what it makes of it, whole.
    """
    place = Place(display_path(path))
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError("This is a folder. Name a file in it.", place)
        _check_size(0 if any_size else status.st_size, place)
        # A pipe, as in `<(zcat replies.jsonl.gz)`, can be read only once.
        file = path.open("rb") if stat.S_ISREG(status.st_mode) else _drain(path, place)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError("There is no such file. Check the path.", place) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The file can't be read ({cause}). Check its name and permissions.", place) from None
    with file:
        yield file


def decoded(file: BinaryIO, place: Place) -> TextIO:
    """An open file as text, without its byte order mark, and with every line end as a line feed."""
    encoding = chardet.detect(
        _sample(file), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InputError("This is not a text file. If it is an archive, unpack it; else save it as UTF-8 text.", place)
    _check_decodes(file, encoding, place)
    file.seek(0)
    return io.TextIOWrapper(file, encoding=encoding)


def read_text(path: Path) -> str:
    with open_bytes(path) as file, decoded(file, Place(display_path(path))) as text:
        return text.read()


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number from 1, without its line end. The file is never held whole."""
    with open_bytes(path) as file, decoded(file, Place(display_path(path))) as text:
        for number, line in enumerate(text, start=1):
            yield number, line.removesuffix("\n")


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, so that a reader sees the old file or the new one and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = codecs.encode(text, "utf-8", "backslashreplace")
    if path.exists() and not path.is_file():
        # A device such as /dev/stdout must be written to, not replaced.
        path.write_bytes(data)
        return
    target = path.resolve()
    draft = target.with_name(f".judge-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, display_path(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _sample(file: BinaryIO) -> bytes:
    """The lines that are not plain ASCII text. The others would drown a few words of another language."""
    file.seek(0)
    lines = iter(partial(file.readline, 256), b"")
    telling = (line for line in lines if not line.isascii() or 0 in line or line.startswith(b"%PDF-"))
    return b"".join(islice(telling, _SAMPLE_BYTES))


def _check_decodes(file: BinaryIO, encoding: str, place: Place) -> None:
    """Before any of it is used, so that the error can name the line."""
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while chunk := file.read(2**20):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
        message = f"The encoding of this line is damaged, mixed or unknown. {_SAVE_AS_UTF8}"
        raise InputError(message, Place(place.file, line)) from None


def _drain(path: Path, place: Place) -> BinaryIO:
    with path.open("rb") as pipe:
        data = pipe.read(MAX_FILE_BYTES + 1)
    _check_size(len(data), place)
    return io.BytesIO(data)


def _check_size(size: int, place: Place) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is larger than {MAX_FILE_BYTES // 2**20} MB. Split it into smaller files.", place)


def is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files, and what an operating system leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def files_under(folder: Path, problems: list[Problem], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file at any depth, in the same order on every system. Links are followed, but not in circles."""
    real = Path(os.path.realpath(folder))
    if real in above:
        return
    try:
        paths = sorted((path for path in folder.iterdir() if not is_hidden(path.name)), key=lambda path: path.name)
    except OSError as error:
        message = f"the folder can't be read ({error.strerror}). Check its permissions."
        problems.append(Problem(message, Place(display_path(folder))))
        return
    for path in paths:
        if path.is_dir():
            yield from files_under(path, problems, above | {real})
        else:
            yield path
