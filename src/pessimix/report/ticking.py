"""What the pages that have boxes to tick share with their commands."""

# Not cues.yaml, so that the file which a page saves is never taken for the one written beside it.
CHOSEN_CUES = "chosen-cues.yaml"
