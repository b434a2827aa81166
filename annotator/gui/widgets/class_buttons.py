"""A button for each class, with its key and its colour."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from annotator.gui import keys, theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import button, literal
from annotator.gui.wording import capital
from model_core.schemes import Scheme


class ClassButtons(QWidget):
    def __init__(
        self,
        scheme: Scheme,
        give: Callable[[float], object],
        keys_in: QWidget,
        *,
        large: bool = False,
    ) -> None:
        super().__init__()
        self.scheme = scheme
        if large:
            across = 5 if len(scheme.classes) < 6 else 3
        else:
            across = 3 if max(len(scheme.show(value)) for value in scheme.choices) < 9 else 2
        self._padding = 13 if large else 6
        self.buttons = [button("", partial(give, value)) for value in scheme.choices]
        grid = having(QGridLayout(self), spacing=10 if large else 6)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, each in enumerate(self.buttons):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setAccessibleName(f"Label {scheme.classes[index]}")
            each.setMinimumWidth(60)  # long names are clipped rather than widening the window
            grid.addWidget(each, *divmod(index, across))
            # Through the button, so that disabling it disables its key.
            keys.Binding(keys_in, f"class{index}", each.click)
        for signal in (keys.events.changed, theme.state.changed):
            signal.connect(self._dress)
        self._dress()

    def _dress(self) -> None:
        scheme = self.scheme
        for index, (each, polarity) in enumerate(zip(self.buttons, scheme.polarity, strict=True)):
            name = capital(scheme.show(scheme.choices[index]))
            each.setText(literal(f"{keys.key(f'class{index}')}   {name}"))
            tone, surface = theme.tone(polarity), theme.color("surface")
            rest, hover = (theme.blend(surface, tone, share).name() for share in (0.13, 0.26))
            each.setStyleSheet(
                f"QPushButton {{ padding: {self._padding}px 8px; font-weight: 600 }}"
                f"QPushButton:enabled {{ background: {rest}; border-color: {tone.name()} }}"
                f"QPushButton:hover {{ background: {hover} }}"
            )
