"""A document's ticker, date, period and speakers, open to correction."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from annotator.formats.about import SPEAKER_ROLES, Correction, Facts, Piece, Speaker
from annotator.gui.qt import having
from annotator.gui.widgets.controls import Choice, label, text_box
from annotator.gui.widgets.layouts import column, fix_width, form, holding, scrolling
from annotator.gui.widgets.table import Column
from annotator.gui.wording import capital, section_title

_FIELDS = {
    "title": ("Title", ""),
    "ticker": ("Ticker", "Not found"),
    "date": ("Date", "Such as 2024-10-24"),
    "period": ("Period", "Such as Q3 2024"),
}
_ROLES = {None: "No role"} | {role: capital(role) for role in SPEAKER_ROLES}
_MAX_SPEAKERS = 200


def sentence_columns(pieces: Sequence[Piece]) -> list[Column[Piece]]:
    """Those that hold anything."""
    optional: list[Column[Piece]] = [
        Column("Speaker", lambda each: each.speaker or "", 12),
        Column("Section", _place, 9),
    ]
    used = [each for each in optional if any(map(each.text, pieces))]
    return [Column("Sentence", lambda each: each.text), *used]


def _place(piece: Piece) -> str:
    return "Boilerplate" if piece.boilerplate else section_title(piece.section)


class DocumentForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._facts = Facts()
        self._speakers: Sequence[Speaker] = ()
        self.boxes = {name: text_box(*words) for name, words in _FIELDS.items()}
        for box in self.boxes.values():
            box.editingFinished.connect(self._announce)
        self.speakers: list[tuple[QLineEdit, Choice]] = []
        self._heading, self._people = label("Speakers", "heading"), scrolling(column())
        fields = form({_FIELDS[name][0]: box for name, box in self.boxes.items()})
        self.setLayout(column(fields, self._heading, (self._people, 1), spacing=10))
        fix_width(self, 320)

    def show_document(self, facts: Facts, speakers: Sequence[Speaker]) -> None:
        speakers = speakers[:_MAX_SPEAKERS]
        if len(speakers) != len(self.speakers):  # otherwise the focus stays where it is
            self._make_rows(len(speakers))
        self._facts, self._speakers = facts, speakers
        for name, box in self.boxes.items():
            _fill(box, getattr(facts, name))
        for speaker, (box, role) in zip(speakers, self.speakers, strict=True):
            _fill(box, speaker.name)
            role.value = speaker.role
            role.setAccessibleName(f"Role of {speaker.name}")
        self._heading.setVisible(bool(speakers))

    def correction(self) -> Correction:
        """What differs from the document as it was shown."""
        typed = {name: box.text().strip() for name, box in self.boxes.items()}
        people = {
            old: Speaker(name.text().strip(), role.value)
            for old, (name, role) in zip(self._speakers, self.speakers, strict=True)
        }
        return Correction(
            {name: text for name, text in typed.items() if text != getattr(self._facts, name)},
            {old.name: new for old, new in people.items() if new != old},
        )

    def _make_rows(self, count: int) -> None:
        grid, self.speakers = having(QGridLayout(), spacing=6), []
        grid.setContentsMargins(0, 0, 6, 0)
        for line in range(count):
            name, role = text_box("Speaker", ""), Choice("Role", _ROLES, self._announce)
            name.editingFinished.connect(self._announce)
            grid.addWidget(name, line, 0)
            grid.addWidget(role, line, 1)
            self.speakers.append((name, role))
        if old := self._people.takeWidget():
            old.deleteLater()
        self._people.setWidget(holding(column(grid, None)))

    def _announce(self) -> None:
        if self.correction() != Correction():
            self.edited.emit()


def _fill(box: QLineEdit, text: str) -> None:
    if box.text() != text:
        having(box, text=text, cursorPosition=0)
