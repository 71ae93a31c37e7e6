"""Extractive summaries by maximum mean discrepancy, with and without learned importance."""

from summarizers.supmmd.model import SupMMD
from summarizers.supmmd.unsupervised import UnsupMMD

__all__ = ["SupMMD", "UnsupMMD"]
