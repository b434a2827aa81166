"""Two conveniences that PySide's own type hints do not allow."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer


def having[Q: QObject](target: Q, **properties: Any) -> Q:
    """Set Qt properties by name, inherited ones included."""
    for name, value in properties.items():
        getattr(target, f"set{name[0].upper()}{name[1:]}")(value)
    return target


def timer(
    parent: QObject, milliseconds: int, act: Callable[[], object], *, repeat: bool = False
) -> QTimer:
    """Not yet started."""
    made = QTimer(parent, interval=milliseconds, singleShot=not repeat)
    made.timeout.connect(act)
    return made
