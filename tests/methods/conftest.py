import gc

import pytest


@pytest.fixture(scope="module", autouse=True)
def cheap_garbage_collection():
    """Every phase ends with a collection, which would spend most of a tiny run on the imported libraries."""
    gc.freeze()
    yield
    gc.unfreeze()
