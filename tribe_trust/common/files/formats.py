"""Names the kinds of file that people try and that are not tables, so that the error can say what to do."""

import re

from tribe_trust.exceptions import InvalidInput

AS_CSV = "Export the table as CSV"
UNPACK = "Unpack it first"
BY_SIGNATURE = {
    b"\xd0\xcf\x11\xe0": ("An old or password-protected Excel file", "Save it as plain xlsx or CSV"),
    b"\x1f\x8b": ("A file compressed with gzip", UNPACK),
    b"BZh91AY": ("A file compressed with bzip2", UNPACK),
    b"\xfd7zXZ": ("A file compressed with xz", UNPACK),
    b"\x28\xb5\x2f\xfd": ("A file compressed with zstd", UNPACK),
    b"7z\xbc\xaf": ("A 7z archive", UNPACK),
    b"%PDF-": ("PDF", AS_CSV),
    b"PAR1\x15": ("Parquet", AS_CSV),
    b"ARROW1": ("Arrow", AS_CSV),
    b"SQLite format 3": ("An SQLite database", AS_CSV),
    b"PGDMP": ("A PostgreSQL dump", AS_CSV),
}
ONE_A_LINE = "Write one object on each line, as jq -c '.[]' does"
BY_OPENING = {
    r"(?i)<(!doctype html|html|table)\b": ("HTML", AS_CSV),
    r"<\?xml|<!|<[A-Za-z_][\w:.-]*(\s[^<>]*)?/?>\s*(<|$)": ("XML", "Convert it to CSV or JSON Lines"),
    r"(?i)((--|/\*).*+\s++)*+(insert into |(create|drop) table |begin\b.*;|pragma |set \w+ =)": (
        "SQL",
        AS_CSV,
    ),
    r"\[\s*(\{|\[|\]|$)": ("A JSON array", ONE_A_LINE),
    r"\{\s*\n": ("JSON that is spread over several lines", ONE_A_LINE),
    r"(---\s+)?- \w+: ": ("YAML", "Convert it to CSV or JSON Lines"),
}


def _refusal(what: str, fix: str) -> InvalidInput:
    return InvalidInput(f"{what} is not read. {fix}.", "file")


def refuse_by_signature(head: bytes) -> None:
    for signature, (what, fix) in BY_SIGNATURE.items():
        if head.startswith(signature):
            raise _refusal(what, fix)


def refuse_by_opening(text: str) -> None:
    for opening, (what, fix) in BY_OPENING.items():
        if re.match(opening, text):
            raise _refusal(what, fix)


def refuse_other_archives(names: list[str]) -> None:
    """A workbook is a zip archive, and so is much else."""
    if "content.xml" in names:
        raise _refusal("An OpenDocument file", "Save it as xlsx or CSV")
    if "[Content_Types].xml" not in names:
        raise _refusal("A zip archive", UNPACK)
