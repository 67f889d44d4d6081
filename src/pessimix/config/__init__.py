"""The typed schemas of params.yaml and of task cards."""
