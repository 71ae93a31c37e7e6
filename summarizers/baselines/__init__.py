"""The summarizers that a new method is compared with, one in each file."""
