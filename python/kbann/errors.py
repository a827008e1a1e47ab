"""What kbann raises, and what it warns of."""

import json
from typing import Any


class KbannError(ValueError):
    """A problem in what kbann was given."""


class TheoryError(KbannError):
    """A theory has errors. The message shows each in its place, as `kbann check` does."""

    def __init__(self, rendered: str, diagnostics_json: str) -> None:
        super().__init__(rendered, diagnostics_json)

    def __str__(self) -> str:
        return f"\n{self.args[0]}"

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        """Each with its `severity`, `code`, `message`, `file`, `line`, `column` and `help`."""
        return list(json.loads(self.args[1])["diagnostics"])


class DataError(KbannError):
    """The rows or the labels do not fit the declarations."""


class ModelFileError(KbannError):
    """A model file is damaged, or too new."""


class KbannWarning(UserWarning):
    """The work went on, but perhaps not as it was meant to."""
