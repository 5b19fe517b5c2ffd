"""Opens a path, standard input or an upload, as bytes or as lines of text."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, TypeAlias

from tribe_trust.common.files import limits
from tribe_trust.exceptions import InvalidInput

# A path, "-" for standard input, a Django upload, or a file opened in binary mode.
Source: TypeAlias = str | os.PathLike[str] | IO[bytes] | Any

HEAD_BYTES = 4_000_000
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """A seekable binary file. A pipe is first copied to disk, so no transaction waits on it."""
    with ExitStack() as stack:
        if source == "-":
            file = sys.stdin.buffer
        elif isinstance(source, str | os.PathLike):
            try:
                file = stack.enter_context(open(source, "rb"))
            except OSError as error:
                raise InvalidInput(f"cannot read {os.fspath(source)}: {error.strerror}", "file") from None
        else:
            file = source
        if not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        yield file


def head_of(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    return file.read(size)


def encoding_of(file: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    head = head_of(file, HEAD_BYTES)
    if len(head) == HEAD_BYTES and (end := head.rfind(b"\n")) > 0:
        head = head[: end + end % 2]  # No character is cut in two there.
    # Keys are not prose, so the earliest of ENCODINGS wins, unless it leaves the NULs of misread UTF-16.
    fits = from_bytes(head, cp_isolation=ENCODINGS, threshold=3, preemptive_behaviour=False)
    clean = [fit for fit in fits if str(fit).count("\0") <= 2 * str(fit).count("\n")]
    best = min(clean, key=lambda fit: (not fit.bom, min(2, ENCODINGS.index(fit.encoding))), default=None)
    return best.encoding.replace("_", "-") if best else "utf-8"


def encoding_notes(encoding: str, given: str | None) -> tuple[str, ...]:
    """Text in another Windows code page cannot be told from Western European text."""
    unsure = not (given or encoding.startswith("utf"))
    return (f"The text was read as {encoding}; --encoding names another.",) if unsure else ()


def text_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """Every line from the start of the file, with its line end."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    count, most = 0, limits.ROW_CHARACTERS
    try:
        for count, line in enumerate(iter(partial(text.readline, most), ""), 1):
            if len(line) == most:
                raise InvalidInput(f"line {count} is longer than {most:,} characters", "file")
            # Files that were joined end to end have a byte-order mark each.
            yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        count += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        fix = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252."
        raise InvalidInput(f"line {count + 1} is not {encoding} text. {fix}", "encoding") from None
    finally:
        # The file is the caller's, and the wrapper would close it.
        if not file.closed:
            text.detach()
