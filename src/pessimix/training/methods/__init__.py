"""One file for each method. `registry.py` names them."""
