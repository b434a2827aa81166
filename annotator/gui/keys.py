"""The labelling keys, which the user may rebind."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from annotator.gui import preferences
from model_core.agreement import LEVELS
from model_core.errors import UserError
from model_core.schemes import MAX_CLASSES, Scheme

DEFAULTS = {
    **{f"class{index}": str(index + 1) for index in range(MAX_CLASSES)},
    **{f"agreement{level}": key for level, key in zip(LEVELS, "QWER", strict=True)},
    "skip": "S",
    "flag": "F",
    "note": "N",
    "blind": "B",
    "guidelines": "G",
    "score": "V",
}
_RESERVED = ("Tab", "Return", "Enter", "Esc", "Space", "Up", "Down", "Left", "Right", "F1")


class _Events(QObject):
    changed = Signal()


events = _Events()


def titles(scheme: Scheme) -> dict[str, str]:
    """The actions that a scheme uses."""
    return {
        **{f"class{index}": f"Label {name}" for index, name in enumerate(scheme.classes)},
        **({"score": "Type an exact score"} if scheme.label_type is float else {}),
        **{f"agreement{level}": f"Agreement {level}%" for level in LEVELS},
        "skip": "Skip",
        "flag": "Flag",
        "note": "Note",
        "blind": "Blind mode",
        "guidelines": "Edit the guidelines",
    }


def key(action: str) -> str:
    return str(preferences.get(f"keys/{action}", DEFAULTS[action]))


def rebind(scheme: Scheme, wanted: Mapping[str, str]) -> None:
    """All of them or none: no key may do two things."""
    names, owners = titles(scheme), dict[str, str]()
    for action, title in names.items():
        chosen = wanted.get(action, key(action))
        if not chosen:
            raise UserError(f"{title} needs a key.")
        if chosen in _RESERVED or chosen.startswith(("Ctrl+", "Alt+", "Meta+")):
            raise UserError(f"{chosen} is kept for the menus and for moving about.")
        if owners.setdefault(chosen, title) != title:
            raise UserError(f"{chosen} cannot be both “{owners[chosen]}” and “{title}”.")
    for action in DEFAULTS:
        if action in names:
            preferences.put(f"keys/{action}", wanted.get(action, key(action)))
        elif key(action) in owners:  # another scheme's action gives its key up, and can be clicked
            preferences.put(f"keys/{action}", "")
    events.changed.emit()


class Binding(QShortcut):
    """A key that works anywhere in `widget` except in a text box, and once however long it is
    held."""

    def __init__(self, widget: QWidget, action: str, act: Callable[[], object]) -> None:
        super().__init__(widget)
        self._action = action
        self.setAutoRepeat(False)
        self.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.activated.connect(act)
        events.changed.connect(self._read)
        self._read()

    def _read(self) -> None:
        self.setKey(QKeySequence(key(self._action)))
