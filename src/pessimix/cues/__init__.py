"""What a row may hold: words, phrases, overlap and length. The audit and the budgeted rule read them alike."""
