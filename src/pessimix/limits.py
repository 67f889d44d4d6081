"""The stated limits. Input past one is refused before any work is done."""

MAX_CELL_CHARACTERS = 100_000
MIN_CLASSES = 2
MAX_CLASSES = 200
MAX_GROUPS = 1_000  # in one column that a comparison slices by
MAX_EXPERTS = 64
MAX_SEED = 2**32 - 1
MAX_CONCURRENCY = 256  # requests to a prompted model at once

# A file of rows may be of any size, since it is streamed. These bound what is held in memory at once.
MAX_ROW_CHARACTERS = 16_000_000  # with the columns that are not read
MAX_COLUMNS = 100_000
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit, and so also the longest run of blank lines that it can save
MAX_SHEET_COLUMNS, MAX_SHEET_CELL_CHARACTERS = 16_384, 32_767  # Excel's too, for the workbooks that are written
MAX_JSON_BYTES = 2_000_000_000  # one JSON document is read whole
MAX_JSON_NESTING = 200
# A compressed file is refused when it unpacks past both of these. Text shrinks 3 to 10 times, templated text about 100.
MAX_UNPACKED_BYTES = 250_000_000
MAX_UNPACKED_RATIO = 200

MAX_YAML_NESTING = 64
MAX_YAML_BYTES = 4_000_000
MAX_YAML_VALUES = 1_000_000  # with aliases written out
MAX_CUE_WORDS = 5_000  # in one cues file
MAX_PHRASE_WORDS = 200
