"""One sentence with its whole history, and the means to correct it."""

from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from annotator.core.labeling import browsing
from annotator.core.project import Project
from annotator.gui import keys
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.class_buttons import ClassButtons
from annotator.gui.widgets.controls import Choice, button, hint, label, text_box
from annotator.gui.widgets.layouts import card, column, fix_width, row, scrolling
from annotator.gui.widgets.passage import MarkedText
from annotator.store.records import Annotation, Row, Sentence
from model_core.agreement import LEVELS
from model_core.schemes import Scheme

_HISTORY = 60
_AWAITED = "Colleagues’ labels show once you have given yours."


class SentencePanel(QWidget):
    def __init__(self, session: Session, keys_in: QWidget) -> None:
        super().__init__()
        self.session = session
        self.sentence: Sentence | None = None
        self._reading = session.lane()
        self.text, self.verdict = MarkedText("Selected sentence"), label(role="heading", wrap=True)
        self.history = hint()
        self.classes = ClassButtons(session.scheme, self._correct, keys_in)
        levels = {None: "Agreement not stated"} | {level: f"Agreement {level}%" for level in LEVELS}
        self.agreement = Choice("Agreement", levels, self._restate)
        self.flag = having(QCheckBox("Flagged"), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.flag.clicked.connect(self._flag)
        self.boilerplate = having(QCheckBox("Boilerplate"), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.boilerplate.setToolTip("Boilerplate is kept, but is never offered for labelling.")
        self.boilerplate.clicked.connect(self._mark)
        self.note = text_box("Note", "Note")
        self.note.editingFinished.connect(self._save_note)
        self.withdraw = button("", self._withdraw, "quiet")
        keys.Binding(keys_in, "flag", self.flag.click)
        keys.Binding(keys_in, "note", self.note.setFocus)
        reading = scrolling(column(self.text, self.verdict, self.history, None, spacing=12))
        controls = row((self.agreement, 1), self.flag)
        withdraw = row(self.boilerplate, None, self.withdraw)
        self.setLayout(column(card("", (reading, 1), self.classes, controls, self.note, withdraw)))
        fix_width(self, 350)
        self.show_sentence(None)

    def show_sentence(self, sentence: Sentence | None) -> None:
        is_another = not (sentence and self.sentence and sentence.id == self.sentence.id)
        self.sentence = sentence
        self.setEnabled(sentence is not None)
        self._reading.forget_waiting()
        if is_another:
            self.history.clear()
            self.withdraw.hide()
        if sentence is None:
            self.text.show_text("Select a sentence to see its history, or to correct it.")
            self.verdict.clear()
            self.note.clear()
            return
        project = self.session.project
        is_awaited = project.reader.is_awaited(sentence)
        self.text.show_text(sentence.text, sentence.target)
        self.verdict.setText(_AWAITED if is_awaited else _verdict(sentence, project.scheme))
        self.agreement.value = sentence.stated_agreement
        self.agreement.setEnabled(sentence.votes < 2)
        self.flag.setChecked(sentence.flagged)
        if not self.note.hasFocus():
            self.note.setText(sentence.note)
        read = partial(browsing.history, project, sentence)
        self._reading.run(read, lambda found: self._show_history(sentence, *found))
        read_row = partial(browsing.first_row, project, sentence)
        self._reading.run(read_row, partial(self._show_mark, sentence))

    def _show_mark(self, sentence: Sentence, first: Row | None) -> None:
        if sentence == self.sentence:
            self.boilerplate.setChecked(sentence.is_boilerplate(first))

    def _show_history(
        self, sentence: Sentence, history: list[Annotation], own: Annotation | None
    ) -> None:
        if sentence != self.sentence:
            return
        project = self.session.project
        self.history.setText("\n\n".join(_describe(e, project) for e in history[::-1][:_HISTORY]))
        what = "the decision" if sentence.decided else f"my {own.kind if own else ''}"
        self.withdraw.setText(f"Withdraw {what}")
        self.withdraw.setVisible(sentence.decided or bool(own and own.kind != "retract"))

    def _correct(self, value: float) -> None:
        if not ((sentence := self.sentence) and self.isVisible()):
            return
        level = self.agreement.value
        if self.session.project.reader.is_awaited(sentence):  # a vote, which overrules nobody
            self.session.act(lambda who: who.label(sentence.id, value, level))
        else:
            self.session.act(lambda who: who.restate(sentence, value, level))

    def _restate(self) -> None:
        if self.sentence and self.sentence.value is not None:
            self._correct(self.sentence.value)

    def _flag(self) -> None:
        if sentence := self.sentence:
            self.session.act(lambda who: who.flag(sentence.id, self.flag.isChecked()))

    def _mark(self, is_boilerplate: bool) -> None:
        if sentence := self.sentence:
            self.session.act(lambda who: who.mark(sentence.id, is_boilerplate))

    def _save_note(self) -> None:
        if (
            (sentence := self.sentence)
            and self.note.isModified()
            and self.note.text().strip() != sentence.note
        ):
            self.session.act(lambda who: who.note(sentence.id, self.note.text()))

    def _withdraw(self) -> None:
        if sentence := self.sentence:
            self.session.act(
                lambda who: (
                    who.decide(sentence.id, None) if sentence.decided else who.retract(sentence.id)
                )
            )


def _verdict(sentence: Sentence, scheme: Scheme) -> str:
    if sentence.value is None:
        return f"Tied, with {sentence.votes} votes" if sentence.tied else "Not labelled"
    parts = [scheme.show(sentence.value) + " by decision" * sentence.decided]
    parts += [f"{sentence.votes} votes"] * (sentence.votes > 1)
    parts += [f"{sentence.agreement}% {sentence.agreement_source}"] * bool(sentence.agreement)
    parts += [f"spread {sentence.spread:.2f}"] if sentence.spread is not None else []
    return " · ".join(parts)


def _describe(entry: Annotation, project: Project) -> str:
    scheme = project.scheme
    has_label = entry.kind in ("label", "decision")
    value = scheme.show(entry.value) if has_label and entry.value is not None else ""
    what = {
        "label": value + (f", {entry.agreement}%" if entry.agreement else ""),
        "skip": "skipped",
        "retract": "withdrew",
        "decision": f"decided {value}" if value else "withdrew the decision",
        "flag": "flagged" if entry.value else "removed the flag",
        "boilerplate": "marked as boilerplate" if entry.value else "took the boilerplate mark off",
        "note": f"noted “{entry.note}”" if entry.note else "removed the note",
    }[entry.kind]
    seen = {True: "prediction visible", False: "no prediction shown", None: ""}[
        entry.prediction_visible
    ]
    how = (
        f"{datetime.fromtimestamp(entry.created_at):%Y-%m-%d %H:%M}",
        entry.guideline and f"guidelines {entry.guideline}",
        seen,
    )
    return (
        f"{project.people.name(entry.annotator)}: {what}{' (undo)' * bool(entry.undoes)}\n"
        f"{' · '.join(filter(None, how))}"
    )
