"""One file for each remedy. `repair.py` says which are tried on which cues."""
