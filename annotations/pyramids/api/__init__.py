"""Pyramids through REST, for researchers and for annotators."""
