"""A confusion matrix whose cells can be chosen, by mouse or keyboard."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import ElidedLabel, button, label
from model_core.arrays import Floats, Ints
from model_core.schemes import Scheme


class Matrix(QWidget):
    chosen = Signal()

    def __init__(self, scheme: Scheme, down: str, across: str, *, clickable: bool = True) -> None:
        super().__init__()
        self.selection: tuple[int, int] | None = None
        self.cells: dict[tuple[int, int], QPushButton] = {}
        self._shares: dict[tuple[int, int], float] = {}
        size, centered = len(scheme.classes), Qt.AlignmentFlag.AlignCenter
        grid = having(QGridLayout(self), spacing=3)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label(across, "muted"), 0, 1, 1, size, centered)
        grid.addWidget(label(down, "muted"), 1, 0)
        for index, name in enumerate(scheme.classes):
            heading = ElidedLabel(str(index + 1) if size > 3 else name)
            heading.setAlignment(centered)
            grid.addWidget(heading, 1, index + 1)
            grid.addWidget(label(f"{index + 1}  " * (size > 3) + name[:14]), index + 2, 0)
            grid.setColumnStretch(index + 1, 1)
            for other, second in enumerate(scheme.classes):
                cell = button("", lambda pair=(index, other): self._toggle(pair))  # type: ignore[misc]
                cell.setAccessibleName(f"{down} {name}, {across} {second}")
                cell.setCheckable(clickable)
                cell.setEnabled(clickable)
                self.cells[index, other] = cell
                grid.addWidget(cell, index + 2, other + 1)
        self._padding = 11 if size <= 3 else 6
        theme.state.changed.connect(self._dress)

    def show_counts(self, counts: Ints | Floats) -> None:
        for (down, across), cell in self.cells.items():
            cell.setText(f"{counts[down, across]:,.0f}")
            self._shares[down, across] = float(counts[down, across] / max(counts[down].sum(), 1))
        self._dress()

    def clear_selection(self) -> None:
        self.selection = None
        self._dress()

    def _toggle(self, pair: tuple[int, int]) -> None:
        self.selection = None if self.selection == pair else pair
        self._dress()
        self.chosen.emit()

    def _dress(self) -> None:
        colors = theme.state.colors
        for pair, share in self._shares.items():
            hue = theme.color("accent" if pair[0] == pair[1] else "problem")
            shade = theme.blend(theme.color("window"), hue, 0.55 * share).name()
            self.cells[pair].setChecked(pair == self.selection)
            self.cells[pair].setStyleSheet(
                f"QPushButton {{ background: {shade}; color: {colors.text}; min-width: 24px;"
                f" border: 2px solid transparent; padding: {self._padding}px 0 }}"
                f"QPushButton:hover, QPushButton:focus {{ border-color: {colors.edge} }}"
                f"QPushButton:checked {{ border-color: {colors.text}; font-weight: 600 }}"
            )
