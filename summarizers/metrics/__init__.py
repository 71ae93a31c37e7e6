"""Scores of a summary against its topic's references."""
