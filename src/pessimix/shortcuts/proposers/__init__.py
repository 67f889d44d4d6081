"""One file for each way to find candidates. `registry.py` names them."""
