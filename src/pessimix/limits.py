"""The stated limits. Input past one is refused before any work is done."""

MAX_CELL_CHARACTERS = 100_000
MIN_CLASSES = 2
MAX_CLASSES = 200
MAX_EXPERTS = 64
MAX_SEED = 2**32 - 1

MAX_NESTING = 64  # levels of lists and objects, in YAML and JSON
MAX_YAML_BYTES = 4_000_000
MAX_YAML_VALUES = 1_000_000  # with aliases written out
