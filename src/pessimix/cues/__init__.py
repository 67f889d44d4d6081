"""Rows, and the cues that they may hold: words, phrases, overlap and length."""
