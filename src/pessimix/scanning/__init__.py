"""The scan: what in one table gives the label away. It needs no model, and has a file for each way to find suspects."""

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
