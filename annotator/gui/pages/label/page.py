"""The page where the hours are spent: one sentence, and one key to answer it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut, QShowEvent

from annotator.core.labeling.labeler import Drafter, Seen
from annotator.core.labeling.queue import Candidate, Context
from annotator.gui import keys
from annotator.gui.pages.label.card import SentenceCard
from annotator.gui.pages.label.side import SidePanel
from annotator.gui.session import Session
from annotator.gui.widgets.layouts import column, row
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.store.records import Annotation, Change, Sentence

_SAVING = "Saving…"


class LabelPage(Page):
    def __init__(self, session: Session, import_files: Callable[[], object]) -> None:
        super().__init__()
        self.session = session
        self.candidate: Candidate | None = None
        self._import_files = import_files
        self._shown_at = 0.0
        self._checking = session.lane()
        self._answered: dict[int, Candidate] = {}  # so that undo shows a sentence as it was
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

        self.card, self.side = SentenceCard(session.scheme, self), SidePanel(session)
        both = row((self.card, 1), self.side, spacing=MARGIN, margin=MARGIN)
        self.placeholder = Placeholder(both)
        self.setLayout(column(self.placeholder))

        keys.Binding(self, "blind", self.side.blind.click)
        keys.Binding(self, "guidelines", self.side.edit_guidelines)
        within = Qt.ShortcutContext.WidgetWithChildrenShortcut
        QShortcut(Qt.Key.Key_Escape, self, self.card.leave_text_box, context=within)
        self.card.labeled.connect(self.give)
        self.card.skipped.connect(self.skip)
        self.card.flagged.connect(self._save_flag)
        self.card.undone.connect(session.undo)
        self.card.note.editingFinished.connect(self._save_note)
        session.reloaded.connect(self.invalidate)
        session.changed.connect(self.invalidate_if_hidden)
        session.undone.connect(self._return_to)
        session.feed.arrived.connect(self._show)
        session.feed.failed.connect(self._show_failure)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._shown_at = time.monotonic()
        self.setFocus()

    def refresh(self) -> None:
        """The sentence on screen is never swapped, unless it has been answered or removed
        elsewhere."""
        is_required = self.session.project.requires_agreement
        self.card.agreement_title.setText("Agreement (required)" if is_required else "Agreement")
        if self.candidate is None:
            self.advance()
            return
        shown = self.candidate.sentence
        check = partial(self.session.queue.current, shown)
        self._checking.forget_waiting()
        self._checking.run(check, partial(self._catch_up_with, shown.id), lambda error: None)

    def give(self, value: float) -> None:
        candidate, agreement = self.side.candidate, self.card.agreement
        if self.session.project.requires_agreement and agreement is None:
            self.card.saved.setText("Choose an agreement level first.")
        elif candidate:
            said = f"Saved as {self.session.scheme.show(value)}. "
            self._answer(
                lambda who, id_, seen: who.label(id_, value, agreement, seen),
                lambda: said + self.side.compare(candidate, value),
            )

    def skip(self) -> None:
        self._answer(Drafter.skip, lambda: "Skipped.")

    def pass_over(self) -> None:
        """On to the sentences that the user has chosen. This one waits its turn."""
        if self.candidate and not self.candidate.sentence.votes:
            self.session.feed.pass_over(self.candidate)
        self.advance()

    def advance(self) -> None:
        self.session.feed.ask()
        if self.session.feed.is_waiting:
            self.candidate = None
            if not self.placeholder.is_empty:  # an empty queue is not blinked at each new look
                self.placeholder.empty("Waiting for the server…", "Your labels are safe.")

    def _catch_up_with(self, id_: int, now: Sentence | None) -> None:
        if self.candidate and self.candidate.sentence.id == id_:
            if now:
                self.side.adopt(now)
            else:
                self.advance()

    def _answer(
        self, action: Callable[[Drafter, int, Seen], Annotation], report: Callable[[], str]
    ) -> None:
        if self.candidate is None or self.session.undos_waiting:  # which will change the sentence
            return
        self._save_note()
        candidate = self.side.candidate or self.candidate  # it may since have a prediction
        seconds = round(time.monotonic() - self._shown_at, 2)
        seen = Seen(candidate, seconds, self.side.was_seen or self.side.similar.was_seen)
        if self._save(lambda who: action(who, candidate.sentence.id, seen), report):
            self._answered[candidate.sentence.id] = candidate
            self.advance()

    def _save(self, action: Callable[[Drafter], Annotation], report: Callable[[], str]) -> bool:
        """Nothing is called saved while a server has yet to confirm any of it."""

        def confirm(_: Change) -> None:
            text = report()
            self.card.saved.setText(_SAVING if self.session.saver.unsent else text)

        self.card.saved.setText(_SAVING)
        if not (is_safe := self.session.act(action, confirm)):
            self.card.saved.clear()
        return is_safe

    def _save_flag(self, flagged: bool) -> None:
        if shown := self.candidate:
            sentence = shown.sentence
            if self._save(lambda who: who.flag(sentence.id, flagged), lambda: "Saved the flag."):
                self.candidate = replace(shown, sentence=sentence._replace(flagged=flagged))
            else:
                self.card.flag.setChecked(sentence.flagged)

    def _save_note(self) -> None:
        shown, note = self.candidate, self.card.note.text().strip()
        if shown and self.card.note.isModified() and note != shown.sentence.note:
            sentence = shown.sentence
            if self._save(lambda who: who.note(sentence.id, note), lambda: "Saved the note."):
                self.candidate = replace(shown, sentence=sentence._replace(note=note))

    def _show(self, candidate: Candidate | None) -> None:
        if self.isVisible():
            self.setFocus()  # first, so that a half-typed note is saved to its own sentence
        self.candidate = candidate
        if candidate:
            self.card.show_candidate(candidate)
            self.side.show_candidate(candidate)
            self.placeholder.fill()
            self._shown_at = time.monotonic()
            return
        title = "Bring in something to label"
        advice = "Drop a spreadsheet, transcript, filing or PDF on this window, or choose one."
        if self.session.tally.sentences:
            title = "Nothing is left for you to label"
            advice = (
                "Skipped sentences, and any that are out with colleagues, are on the Data page. "
                "Import more, or export your work from the File menu."
            )
        self.placeholder.empty(title, advice, ("Import…", self._import_files))

    def _show_failure(self, error: BaseException) -> None:
        self.candidate = None
        advice = f"What you labelled is safe. {error}"
        self.placeholder.empty("No more sentences just now", advice, ("Try again", self.advance))

    def _return_to(self, undone: Annotation, change: Change, context: Context) -> None:
        sentence, shown, project = change.after, self.candidate, self.session.project
        if not self.isVisible():
            self.session.tell(f"Undid the {undone.kind} on “{sentence.text[:120]}”")
            return
        if shown is None or shown.sentence.id != sentence.id:
            if shown and not shown.sentence.votes:
                self.session.feed.put_back(shown)
            is_shared = project.overlap.covers(sentence.id)
            anew = Candidate(sentence, "back, after undo", is_shared=is_shared, context=context)
            shown = self._answered.get(sentence.id, anew)
        self._show(replace(shown, sentence=sentence))
        self.session.feed.hold(sentence.id)

        text, value = f"Undid the {undone.kind}.", project.reader.sees(sentence).value
        if value is not None and sentence.people < 2:
            text += f" It is {project.scheme.show(value)}."
        self.card.saved.setText(text)
