"""Recorded replies: their files, which request each answers, and what to say when none does."""
