"""The Pyramid method: content units, scores, agreement and suggestions."""
