"""What is wanted of the answers, and how much each row counts, as the library takes them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .errors import DataError

ClassWeight: TypeAlias = Literal["equal", "balanced"] | Mapping[Any, float] | None
Shares: TypeAlias = Mapping[Any, float] | None


def goal(
    expert: _native.Expert, class_weight: ClassWeight, min_recall: Shares, max_rate: Shares, labels: Sequence[Any] = ()
) -> dict[str, Any]:
    """A dict's keys are among `labels`, which has one for each class, or else are the classes' names."""
    names = {label: spellings[0] for label, spellings in zip(labels, expert.spellings, strict=False)}

    def by_name(given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return [(names.get(label, str(label)), number) for label, number in given.items()]

    return {"class_weight": by_name(class_weight), "min_recall": by_name(min_recall), "max_rate": by_name(max_rate)}


def row_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    if weights.shape != (rows,):
        raise DataError(f"`sample_weight` needs a number for each of {rows} rows, and has shape {weights.shape}")
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise DataError(f"`sample_weight` must be finite and not negative, and is {weights[bad[0]]} for row {bad[0]}")
    if not weights.any():
        raise DataError("every weight in `sample_weight` is zero, so no row would count")
    return weights
