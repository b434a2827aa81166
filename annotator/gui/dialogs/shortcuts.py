"""The shortcut sheet, on which the labelling keys can be changed."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QKeySequenceEdit, QWidget

from annotator.gui import keys
from annotator.gui.dialogs.base import Dialog
from annotator.gui.qt import having, timer
from annotator.gui.widgets.controls import button, label
from annotator.gui.widgets.layouts import column, form, row, scrolling
from model_core.schemes import Scheme


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget, scheme: Scheme) -> None:
        super().__init__(parent, "Keyboard shortcuts", "Save", 640)
        self.scheme = scheme
        titles = keys.titles(scheme)
        self.boxes = {
            action: having(
                QKeySequenceEdit(keys.key(action)), maximumSequenceLength=1, maximumWidth=110
            )
            for action in titles
        }
        fixed = {
            action.text().replace("&", "").removesuffix("…"): label(
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "muted"
            )
            for action in parent.window().findChildren(QAction)
            if not action.shortcut().isEmpty()
        }
        editable = form({titles[action]: box for action, box in self.boxes.items()})
        left = column(
            label("Labelling: click a key to change it", "heading"),
            editable,
            row(button("Defaults", self._reset), None),
            None,
        )
        right = column(label("Menus", "heading"), form(fixed), None)
        self.lay_out((scrolling(row((left, 1), (right, 1), spacing=30)), 1))
        self.resize(680, 640)
        timer(self, 0, self.go.setFocus).start()  # or the first key pressed would be bound

    def perform(self) -> None:
        keys.rebind(
            self.scheme,
            {action: box.keySequence().toString() for action, box in self.boxes.items()},
        )

    def _reset(self) -> None:
        for action, box in self.boxes.items():
            box.setKeySequence(keys.DEFAULTS[action])
