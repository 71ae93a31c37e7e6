"""The mathematics of studies, on plain arrays. Nothing here knows of Django."""
