"""Questions that interrupt.

Each module loads when it is first used, so that the window opens sooner (PEP 562).
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotator.gui.dialogs import (
        backups,
        base_model,
        bundles,
        choosing,
        documents,
        exports,
        guidelines,
        imports,
        new_project,
        shortcuts,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


__all__ = [
    "backups",
    "base_model",
    "bundles",
    "choosing",
    "documents",
    "exports",
    "guidelines",
    "imports",
    "new_project",
    "shortcuts",
]
