"""The largest inputs that are accepted. Each is set well above real use."""

KEY_LENGTH = 255
ANSWERS = 100
EVIDENCE = 1e12
BATCH_ROWS = 10_000
REQUEST_BYTES = 2_500_000
UPLOAD_BYTES = 100_000_000
REASON_LENGTH = 2_000
SEVERITY = 1_000
# The names of traits in use, for accounts and for opinions each.
TRAIT_NAMES = 50
TRAIT_NAME_LENGTH = 50
TRAIT_NUMBER = 1e100
# Past this many, an account's oldest identifiers are dropped.
IDENTIFIERS = 2_000
# Seconds since 1970, up to the year 2286: a larger number is milliseconds by mistake.
TIME = 1e10
# Allows for a wrong time zone. A later time would make all real evidence look old.
FUTURE_SECONDS = 24 * 3600
