"""The ways to find suspects. A new one is a file here with a `find`, and a place in `search.FINDERS`."""
