"""One file for each remedy. `repair.py` says which cue gets which."""
