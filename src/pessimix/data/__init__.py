"""Sources, reading, validation and the demo's generator."""
