"""Settings for a process that Pessimix owns. Importing the library changes none of them."""

import atexit
import gc
import os


def configure_process() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # oneDNN and PyTorch each keep a kernel for the last 1,024 shapes, and every packed batch has a new shape.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
    # PyTorch, transformers and MLflow import a million lasting objects. Searching them for garbage, on the way
    # in and again on the way out, takes as long as a small stage's work.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
