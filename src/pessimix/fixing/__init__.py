"""A fix is three steps, each a module that can be called alone: `repair` the rows, `train` on them, and `check`."""
