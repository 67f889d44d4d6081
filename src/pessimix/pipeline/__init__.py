"""What each DVC stage does: read its inputs, call the library, write its outputs."""
