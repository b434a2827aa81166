"""The page where the hours are spent: one sentence, and one key to answer it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton

from annotator.core.labeling import Drafter, Seen
from annotator.core.offers import Context, Offer
from annotator.gui import keys
from annotator.gui.pages.label_side import SidePanel
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.basics import (
    Line,
    button,
    card,
    clipped,
    column,
    label,
    literal,
    row,
    scrolling,
)
from annotator.gui.widgets.class_buttons import ClassButtons
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.passage import Passage
from annotator.store import sentences
from annotator.store.records import Annotation, Change, Row, Sentence
from model_core.agreement import LEVELS

_NEIGHBOUR = 220  # characters
_SAVING = "Saving…"
_LONG = 420  # a sentence past this is set smaller


class LabelPage(Page):
    def __init__(self, session: Session, import_files: Callable[[], object]) -> None:
        super().__init__()
        self.session = session
        self.offer: Offer | None = None
        self.agreement: int | None = None
        self._import_files = import_files
        self._shown_at = 0.0
        self._checking = session.lane()
        self._answered: dict[int, Offer] = {}  # so that undo shows a sentence as it was
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.side = SidePanel(session)
        self._keyed: dict[str, tuple[QPushButton, str]] = {}
        self.placeholder = Placeholder(
            row((self._build_card(), 1), self.side, spacing=MARGIN, margin=MARGIN)
        )
        self.setLayout(column(self.placeholder))
        keys.Binding(self, "blind", self.side.blind.click)
        keys.Binding(self, "guidelines", self.side.edit_guidelines)
        QShortcut(
            Qt.Key.Key_Escape,
            self,
            self._leave_text_box,
            context=Qt.ShortcutContext.WidgetWithChildrenShortcut,
        )
        keys.events.changed.connect(self._name_keys)
        session.reloaded.connect(self.invalidate)
        session.changed.connect(self.invalidate_if_hidden)
        session.undone.connect(self._return_to)
        session.feed.arrived.connect(self._show)
        session.feed.failed.connect(self._show_failure)
        self._name_keys()

    def _build_card(self) -> QFrame:
        scheme = self.session.scheme
        self.source, self.reason = Line(role="muted"), label(role="chip")
        self.before, self.after = (label(role="neighbour", wrap=True) for _ in range(2))
        self.about = Line(role="heading")
        self.sentence = Passage("Sentence to label", "sentence")
        self.long_sentence = Passage("Sentence to label")
        reading = column(
            None,
            self.before,
            self.about,
            self.sentence,
            self.long_sentence,
            self.after,
            None,
            spacing=16,
        )
        reading.setContentsMargins(28, 0, 28, 0)

        self.note = having(
            QLineEdit(),
            placeholderText="A note on this sentence. Enter saves it.",
            accessibleName="Note",
            maxLength=5000,
        )
        self.note.editingFinished.connect(self._save_note)
        self.note.returnPressed.connect(self.setFocus)
        self.score = having(
            QLineEdit(),
            placeholderText="A score from -1 to 1, then Enter",
            accessibleName="Exact score",
            visible=False,
        )
        self.score.returnPressed.connect(self._give_typed_score)
        self.levels = {
            n: self._key_button(f"agreement{n}", f"{n}%", partial(self._toggle_agreement, n))
            for n in LEVELS
        }
        self.flag = self._key_button("flag", "Flag", self._toggle_flag)
        for each in (*self.levels.values(), self.flag):
            each.setCheckable(True)
        self.classes = ClassButtons(scheme, self.give, self, large=True)
        self.saved = Line(role="muted")
        self.saved.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        others = [
            self._key_button("skip", "Skip", self.skip),
            self.flag,
            self._key_button("note", "Note", partial(self._type_in, self.note)),
        ]
        if scheme.continuous:
            others.append(
                self._key_button("score", "Exact score", partial(self._type_in, self.score))
            )
        self.agreement_title = label("Agreement", "muted")
        return card(
            "",
            row((self.source, 1), self.reason),
            (scrolling(reading), 1),
            self.note,
            self.score,
            row(self.agreement_title, *self.levels.values(), None, spacing=4),
            self.classes,
            row(
                *others,
                button("Ctrl+Z  Undo", self.session.undo, "quiet"),
                (self.saved, 1),
                spacing=2,
            ),
        )

    def _key_button(self, action: str, title: str, act: Callable[[], object]) -> QPushButton:
        made = button(title, act, "quiet")
        made.setAccessibleName(title)
        self._keyed[action] = made, title
        keys.Binding(self, action, made.click)
        return made

    def _name_keys(self) -> None:
        for action, (each, title) in self._keyed.items():
            each.setText(literal(f"{keys.key(action)}  {title}"))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._shown_at = time.monotonic()
        self.setFocus()

    def refresh(self) -> None:
        """The sentence on screen is never swapped, unless it has been answered or removed
        elsewhere."""
        project = self.session.project
        self.agreement_title.setText(
            "Agreement (required)" if project.requires_agreement else "Agreement"
        )
        if (offer := self.offer) is None:
            self.advance()
            return

        def check() -> Sentence | None:
            now = sentences.get(project.database, offer.sentence.id)
            is_answered = (
                now and now.votes + now.decided > offer.sentence.votes + offer.sentence.decided
            )
            # A colleague's vote leaves it open if it wants more readers.
            is_closed = now and is_answered and not project.pool().among([now.id])
            return None if is_closed else now

        def checked(now: Sentence | None) -> None:
            if self.offer is None or self.offer.sentence.id != offer.sentence.id:
                return
            if now is None:
                self.advance()
            else:
                self.side.adopt(now)

        self._checking.forget_waiting()
        self._checking.run(check, checked, lambda error: None)

    def give(self, value: float) -> None:
        if self.session.project.requires_agreement and self.agreement is None:
            self.saved.setText("Choose an agreement level first.")
        elif offer := self.side.offer or self.offer:
            said = f"Saved as {self.session.scheme.show(value)}. "
            self._answer(
                lambda who, id_, seen: who.label(id_, value, self.agreement, seen),
                lambda: said + self.side.compare(offer, value),
            )

    def skip(self) -> None:
        self._answer(lambda who, id_, seen: who.skip(id_, seen), lambda: "Skipped.")

    def pass_over(self) -> None:
        """On to the sentences that the user has chosen. This one waits its turn."""
        if self.offer and not self.offer.sentence.votes:
            self.session.feed.pass_over(self.offer)
        self.advance()

    def advance(self) -> None:
        self.session.feed.ask()
        if self.session.feed.is_waiting:
            self.offer = None
            if not self.placeholder.is_empty:  # an empty queue is not blinked at each new look
                self.placeholder.empty("Waiting for the server…", "Your labels are safe.")

    def _show_failure(self, error: BaseException) -> None:
        self.offer = None
        self.placeholder.empty(
            "The labels are out of reach",
            f"{error} What you labelled is safe.",
            ("Try again", self.advance),
        )

    def _answer(
        self, action: Callable[[Drafter, int, Seen], Annotation], report: Callable[[], str]
    ) -> None:
        if self.offer is None or self.session.undos_waiting:  # which will change the sentence
            return
        self._save_note()
        offer = self.side.offer or self.offer  # it may since have been given a prediction
        seen = Seen(
            offer,
            round(time.monotonic() - self._shown_at, 2),
            self.side.was_seen or self.side.similar.was_seen,
        )
        if self._save(lambda who: action(who, offer.sentence.id, seen), report):
            self._answered[offer.sentence.id] = offer
            self.advance()

    def _save(self, action: Callable[[Drafter], Annotation], report: Callable[[], str]) -> bool:
        """Nothing is called saved while a server has yet to confirm any of it."""

        def confirm(_: Change) -> None:
            text = report()
            self.saved.setText(_SAVING if self.session.saver.unsent else text)

        self.saved.setText(_SAVING)
        if not (is_safe := self.session.act(action, confirm)):
            self.saved.clear()
        return is_safe

    def _show(self, offer: Offer | None) -> None:
        if self.isVisible():
            self.setFocus()  # first, so that a half-typed note is saved to its own sentence
        self.offer = offer
        if offer is None:
            has_any = self.session.tally.sentences
            self.placeholder.empty(
                "Everything is labelled" if has_any else "Bring in something to label",
                "Skipped sentences are on the Data page. Import more, or export your work from "
                "the File menu."
                if has_any
                else "Drop a spreadsheet, transcript, filing or PDF on this window, or choose one.",
                ("Import…", self._import_files),
            )
            return
        sentence, context = offer.sentence, offer.context
        is_long = len(sentence.text) > _LONG
        (self.long_sentence if is_long else self.sentence).show_text(sentence.text, sentence.target)
        self.long_sentence.setVisible(is_long)
        self.sentence.setVisible(not is_long)
        self.source.setText(_source(context.row))
        self.reason.setText(offer.reason)
        self.before.setText(clipped(context.before[::-1], _NEIGHBOUR)[::-1])
        self.after.setText(clipped(context.after, _NEIGHBOUR))
        self.about.setText(sentence.target and f"About {sentence.target}")
        self.note.setText(sentence.note)
        for part in (self.before, self.after, self.about, self.note):
            part.setVisible(bool(part.text()))
        self.score.hide()
        self.flag.setChecked(sentence.flagged)
        self._set_agreement(None)
        self.side.show_offer(offer)
        self.placeholder.fill()
        self._shown_at = time.monotonic()

    def _return_to(self, undone: Annotation, change: Change, context: Context) -> None:
        if not self.isVisible():
            self.session.tell(f"Undid the {undone.kind} on “{change.after.text[:120]}”")
            return
        if (
            self.offer
            and self.offer.sentence.id != change.after.id
            and not self.offer.sentence.votes
        ):
            self.session.feed.put_back(self.offer)
        is_shared = self.session.project.overlap.covers(change.after.id)
        earlier = self._answered.get(change.after.id) or Offer(
            change.after, "back, after undo", is_shared=is_shared, context=context
        )
        is_current = self.offer and self.offer.sentence.id == change.after.id
        self._show(
            replace(self.offer if self.offer and is_current else earlier, sentence=change.after)
        )
        self.session.feed.hold(change.after.id)
        value = self.session.project.reader.sees(change.after).value
        is_own = value is not None and change.after.people < 2
        kept = f" It is {self.session.scheme.show(value or 0)}." if is_own else ""
        self.saved.setText(f"Undid the {undone.kind}.{kept}")

    def _toggle_agreement(self, level: int) -> None:
        self._set_agreement(None if self.agreement == level else level)

    def _set_agreement(self, level: int | None) -> None:
        self.agreement = level
        for each, its_button in self.levels.items():
            its_button.setChecked(each == level)

    def _toggle_flag(self) -> None:
        flagged = self.flag.isChecked()
        self._amend(lambda who, id_: who.flag(id_, flagged), "flag", flagged=flagged)
        self.flag.setChecked(bool(self.offer and self.offer.sentence.flagged))

    def _save_note(self) -> None:
        if (
            self.offer
            and self.note.isModified()
            and self.note.text().strip() != self.offer.sentence.note
        ):
            note = self.note.text().strip()
            self._amend(lambda who, id_: who.note(id_, note), "note", note=note)

    def _amend(self, action: Callable[[Drafter, int], Annotation], what: str, **now: Any) -> None:
        offer = self.offer
        if offer and self._save(
            lambda who: action(who, offer.sentence.id), lambda: f"Saved the {what}."
        ):
            self.offer = replace(offer, sentence=offer.sentence._replace(**now))

    def _type_in(self, box: QLineEdit) -> None:
        if self.offer:
            box.show()
            box.setFocus()

    def _leave_text_box(self) -> None:
        self.setFocus()  # which saves a note: typing is never thrown away
        self.note.setVisible(bool(self.note.text()))
        self.score.hide()

    def _give_typed_score(self) -> None:
        if (value := self.session.scheme.find(self.score.text())) is None:
            self.saved.setText("A score lies between -1 and 1.")
        else:
            self.score.clear()
            self.give(value)


def _source(place: Row | None) -> str:
    if place is None:
        return ""
    parts = (
        place.document,
        place.page and f"page {place.page}",
        place.speaker,
        place.ticker,
        (place.date or "")[:10],
    )
    return " · ".join(str(part) for part in parts if part)
