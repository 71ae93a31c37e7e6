"""Django looks for an app's models here; each subject keeps its own."""

import annotations.accounts.models
import annotations.corpus.models
import annotations.formats.models
import annotations.judgments.models
import annotations.pyramids.models
import annotations.studies.models  # noqa: F401
