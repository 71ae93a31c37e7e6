"""The kinds of study that use pyramids."""

from annotations.pyramids.kinds.full import FullPyramid
from annotations.pyramids.kinds.lite import LitePyramid

KINDS = {"pyramid": FullPyramid(), "lite-pyramid": LitePyramid()}
