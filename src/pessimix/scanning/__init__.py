"""The scan: what in one table gives the label away. It needs no model, and has a file for each way to find suspects."""
