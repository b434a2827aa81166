"""Text with parts of it marked. This is the one place where users' text becomes HTML."""

import re
from collections.abc import Iterable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import styled

Mark = tuple[int, int, str]  # start, end, CSS


def html(text: str, marks: Iterable[Mark] = ()) -> str:
    parts, done = [], 0
    for start, end, style in sorted(marks):
        if start >= done:
            parts += [
                escape(text[done:start]),
                f'<span style="{style}">{escape(text[start:end])}</span>',
            ]
            done = end
    body = re.sub("[\x0b\x0c]", "\n", "".join(parts) + escape(text[done:]))
    return f'<div style="white-space: pre-wrap; line-height: 125%">{body}</div>'


def tinted(start: int, end: int, polarity: float) -> Mark:
    """Negative text is also underlined, so that colour is not the only cue."""
    line = "; text-decoration: underline" * (polarity < -0.33)
    return start, end, f"background: {theme.tint(polarity).name()}{line}"


class MarkedText(QLabel):
    def __init__(self, name: str, role: str = "passage") -> None:
        super().__init__()
        having(self, textFormat=Qt.TextFormat.RichText, wordWrap=True, accessibleName=name)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        styled(self, role)
        self.plain, self._target = "", ""
        self._pushes: list[tuple[int, int, float]] = []
        theme.state.changed.connect(self._draw)

    def show_text(
        self, text: str, target: str = "", pushes: Iterable[tuple[int, int, float]] = ()
    ) -> None:
        """`target` is highlighted. `pushes` tint spans from negative to positive."""
        self.plain, self._target, self._pushes = text, target, list(pushes)
        self.setAccessibleDescription(text)
        self._draw()

    def _draw(self) -> None:
        strongest = max((abs(push) for _, _, push in self._pushes), default=0)
        marks = [
            tinted(start, end, push / max(strongest, 0.2)) for start, end, push in self._pushes
        ]
        if self._target and not marks:
            style = (
                f"font-weight: 600; background: {theme.state.colors.soft}; color: "
                f"{theme.state.colors.accent_text}"
            )
            found = re.finditer(re.escape(self._target), self.plain, re.IGNORECASE)
            marks = [(*match.span(), style) for match in found]
        self.setText(html(self.plain, marks))
