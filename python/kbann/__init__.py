"""Rules as exact experts, and as neural networks that learn from data.

Each name is imported when it is first used, so the command starts without NumPy, and a model predicts without
scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__
from .errors import DataError, KbannError, KbannWarning, ModelFileError, TheoryError

if TYPE_CHECKING:
    from ._classifiers import KbannClassifier, RulesClassifier
    from ._contributions import Contributions
    from ._experts import Diagnosis, Expert, Figures, Model, Refinement, Scan, Theory, load
    from ._integration import IntegratingClassifier
else:
    _MODULES = {
        **dict.fromkeys(["KbannClassifier", "RulesClassifier"], "._classifiers"),
        **dict.fromkeys(
            ["Diagnosis", "Expert", "Figures", "Model", "Refinement", "Scan", "Theory", "load"], "._experts"
        ),
        "Contributions": "._contributions",
        "IntegratingClassifier": "._integration",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'kbann' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *_MODULES]


__all__ = [
    "Contributions",
    "DataError",
    "Diagnosis",
    "Expert",
    "Figures",
    "IntegratingClassifier",
    "KbannClassifier",
    "KbannError",
    "KbannWarning",
    "Model",
    "ModelFileError",
    "Refinement",
    "RulesClassifier",
    "Scan",
    "Theory",
    "TheoryError",
    "__version__",
    "load",
]
