"""Opens a path, standard input or an upload, as bytes or as lines of text."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice, repeat
from typing import IO, Any, TypeAlias

from tribe_trust.common.files import limits
from tribe_trust.exceptions import InvalidInput

# A path, "-" for standard input, a Django upload, or a file opened in binary mode.
Source: TypeAlias = str | os.PathLike[str] | IO[bytes] | Any

HEAD_BYTES = 4_000_000
# Code pages cannot be told apart by a few names, so only the commonest is among these.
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


def is_zip(file: IO[bytes]) -> bool:
    return head_of(file, 4) == b"PK\x03\x04"


def encoding_of(file: IO[bytes]) -> str:
    # Not chardet: once that is installed, the host's `requests` uses it to decode text.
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
    """Unicode can be recognised for certain, and a Windows code page cannot."""
    unsure = not (given or encoding.startswith("utf"))
    return (f"The text was read as {encoding}. If its letters look wrong, use --encoding.",) if unsure else ()


def text_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """Every line from the start of the file, with its line end."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    count, most, block = 0, limits.ROW_CHARACTERS, list[str]()
    lines = iter(partial(text.readline, most), "")
    try:
        while True:
            count, block = count + len(block), []
            # If this fails, the block still has the lines before the fault.
            block.extend(islice(lines, limits.BLOCK_LINES))
            if not block:
                return
            if most in (lengths := list(map(len, block))):
                line = count + lengths.index(most) + 1
                raise InvalidInput(f"line {line} is longer than {most:,} characters", "file")
            # Files that were joined end to end have a byte-order mark each.
            yield from map(str.removeprefix, block, repeat("\ufeff"))
    except UnicodeError as error:
        count += len(block)
        count += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        fix = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252."
        raise InvalidInput(f"line {count + 1} is not {encoding} text. {fix}", "encoding") from None
    finally:
        # The file is the caller's, and the wrapper would close it.
        if not file.closed:
            text.detach()
