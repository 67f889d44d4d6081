"""The verbs, one to a file: tables in, typed results out. The commands and the pipeline's stages call these."""
