"""The largest files that are read. Each limit is set well above real use."""

ROW_CHARACTERS = 1_000_000
COLUMNS = 1_000
# Titles and notes may stand above the header, up to this many rows.
HEADER_ROWS = 50
# So much of a text tells what kind of file it is.
OPENING_BYTES = 10_000
SHEETS = 100
SHEET_ROWS = 1_048_576
UNPACKED_BYTES = 500_000_000
# A real workbook unpacks to about ten times its size. Small ones are exempt from the ratio.
UNPACKED_RATIO = 50
SMALL_WORKBOOK_BYTES = 2_000_000
# A spreadsheet, or a floating-point number, keeps 15 digits.
LARGEST_EXACT = 1e15
FACT_KEYS = 30
# Lines are looked at so many at a time, which is far quicker than one by one.
BLOCK_LINES = 128
# A batch ends early if its rows are longer than this on average.
BATCH_ROWS, USUAL_ROW_CHARACTERS = 50_000, 200
