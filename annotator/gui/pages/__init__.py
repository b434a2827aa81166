"""A module or a package for each entry of the sidebar, and the welcome screen.

Each module loads when it is first used, so that the window opens sooner (PEP 562).
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotator.gui.pages import data, embeddings, errors, model, score, signals, studies, team
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


__all__ = ["data", "embeddings", "errors", "model", "score", "signals", "studies", "team"]
