"""The sentence in its passage, and the controls to answer it. The page gives them their work."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from annotator.core.labeling.queue import Candidate
from annotator.formats.about import OPERATOR
from annotator.gui import keys
from annotator.gui.widgets.class_buttons import ClassButtons
from annotator.gui.widgets.controls import ElidedLabel, button, label, literal, text_box
from annotator.gui.widgets.layouts import card, column, row, scrolling
from annotator.gui.widgets.passage import MarkedText
from annotator.gui.wording import clipped, section_title
from annotator.store.records import Row
from model_core.agreement import LEVELS
from model_core.schemes import Scheme

_NEIGHBOR = 220  # characters
_LONG = 420  # a sentence past this is set smaller


class SentenceCard(QWidget):
    labeled = Signal(float)
    skipped = Signal()
    flagged = Signal(bool)
    undone = Signal()

    def __init__(self, scheme: Scheme, page: QWidget) -> None:
        """Its keys work anywhere on the `page`."""
        super().__init__()
        self.agreement: int | None = None
        self._scheme, self._page = scheme, page
        self._keyed: dict[str, tuple[QPushButton, str]] = {}

        self.source, self.reason = ElidedLabel(role="muted"), label(role="chip")
        self.before, self.after = (label(role="neighbour", wrap=True) for _ in range(2))
        self.about = ElidedLabel(role="heading")
        self.sentence = MarkedText("Sentence to label", "sentence")
        self.long_sentence = MarkedText("Sentence to label")
        texts = self.before, self.about, self.sentence, self.long_sentence, self.after
        passage = column(None, *texts, None, spacing=16)
        passage.setContentsMargins(28, 0, 28, 0)

        self.note = text_box("Note", "A note on this sentence. Enter saves it.")
        self.note.returnPressed.connect(page.setFocus)
        self.score = text_box("Exact score", "A score from -1 to 1, then Enter")
        self.score.returnPressed.connect(self._give_typed_score)

        self.agreement_title = label("Agreement", "muted")
        self.levels = {
            n: self._key_button(f"agreement{n}", f"{n}%", partial(self._toggle_agreement, n))
            for n in LEVELS
        }
        self.classes = ClassButtons(scheme, self.labeled.emit, page, large=True)
        self.flag = self._key_button("flag", "Flag", self._flag)
        for each in (*self.levels.values(), self.flag):
            each.setCheckable(True)
        others = [self._key_button("skip", "Skip", self.skipped.emit), self.flag]
        others.append(self._key_button("note", "Note", partial(_type_in, self.note)))
        if "score" in keys.titles(scheme):
            others.append(self._key_button("score", "Exact score", partial(_type_in, self.score)))
        others.append(button("Ctrl+Z  Undo", self.undone.emit, "quiet"))
        self.saved = ElidedLabel(role="muted")
        self.saved.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

        body = card(
            "",
            row((self.source, 1), self.reason),
            (scrolling(passage), 1),
            self.note,
            self.score,
            row(self.agreement_title, *self.levels.values(), None, spacing=4),
            self.classes,
            row(*others, (self.saved, 1), spacing=2),
        )
        self.setLayout(column(body))
        keys.events.changed.connect(self._name_keys)
        self._name_keys()

    def show_candidate(self, candidate: Candidate) -> None:
        sentence, context = candidate.sentence, candidate.context
        is_long = len(sentence.text) > _LONG
        (self.long_sentence if is_long else self.sentence).show_text(sentence.text, sentence.target)
        self.long_sentence.setVisible(is_long)
        self.sentence.setVisible(not is_long)
        self.source.setText(_source(context.row) if context.row else "")
        self.reason.setText(candidate.reason)
        self.before.setText(clipped(context.before[::-1], _NEIGHBOR)[::-1])  # keeps its end
        self.after.setText(clipped(context.after, _NEIGHBOR))
        self.about.setText(sentence.target and f"About {sentence.target}")
        self.note.setText(sentence.note)
        for part in (self.before, self.after, self.about, self.note):
            part.setVisible(bool(part.text()))
        self.score.hide()
        self.flag.setChecked(sentence.flagged)
        self._toggle_agreement(None)

    def leave_text_box(self) -> None:
        self._page.setFocus()  # which saves a note: typing is never thrown away
        self.note.setVisible(bool(self.note.text()))
        self.score.hide()

    def _key_button(self, action: str, title: str, act: Callable[[], object]) -> QPushButton:
        made = button(title, act, "quiet")
        made.setAccessibleName(title)
        self._keyed[action] = made, title
        keys.Binding(self._page, action, made.click)
        return made

    def _name_keys(self) -> None:
        for action, (each, title) in self._keyed.items():
            each.setText(literal(f"{keys.key(action)}  {title}"))

    def _toggle_agreement(self, level: int | None) -> None:
        self.agreement = None if self.agreement == level else level
        for each, its_button in self.levels.items():
            its_button.setChecked(each == self.agreement)

    def _flag(self) -> None:
        self.flagged.emit(self.flag.isChecked())

    def _give_typed_score(self) -> None:
        if (value := self._scheme.find(self.score.text())) is None:
            self.saved.setText("A score lies between -1 and 1.")
        else:
            self.score.clear()
            self.labeled.emit(value)


def _type_in(box: QLineEdit) -> None:
    box.show()
    box.setFocus()


def _source(row: Row) -> str:
    page, day = f"page {row.page}" if row.page else "", (row.date or "")[:10]
    who = ", ".join(filter(None, (row.speaker, None if row.role == OPERATOR else row.role)))
    parts = row.document, page, section_title(row.section), who, row.ticker, day
    return " · ".join(filter(None, parts))
