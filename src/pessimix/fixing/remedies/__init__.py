"""One file for each remedy. `choices.py` says which are tried on which cues."""
