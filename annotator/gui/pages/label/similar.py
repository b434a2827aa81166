"""Beside the sentence: the labelled ones that are most like it."""

from annotator.core.embeddings import similar
from annotator.core.embeddings.similar import Match
from annotator.gui import semantic_search
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import column, row, scrolling
from annotator.gui.widgets.page import Page
from annotator.gui.wording import capital, clipped
from annotator.store.records import Sentence
from annotator.worker.server import Priority

_SHOWN = 4
_MAX_LENGTH = 200  # characters


class SimilarPanel(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.sentence: Sentence | None = None
        self.was_seen = False  # labels for this sentence's neighbours have been on screen
        self.message = hint()
        self.download = button("Download the encoder", lambda: semantic_search.download(session))
        self.matches = [(label(role="heading"), label(wrap=True)) for _ in range(_SHOWN)]
        entries = (column(*match, spacing=1) for match in self.matches)
        self.setLayout(
            column(scrolling(column(self.message, row(self.download, None), *entries, None)))
        )
        self._asking = LatestRequest[list[Match]](
            session.tasks, self._show, lambda error: self._say(str(error))
        )
        session.encoder_changed.connect(self.invalidate)

    def show_sentence(self, sentence: Sentence | None) -> None:
        """None while suggestions are hidden."""
        if sentence != self.sentence:
            self.sentence = sentence
            self._asking.drop()
            self._say("")
            self.invalidate()

    def refresh(self) -> None:
        session, sentence = self.session, self.sentence
        if not similar.is_ready(session.project):
            self._say("See how you labelled sentences like this one. It needs a sentence encoder.")
            self.download.show()
        elif sentence is None:
            self._say("Hidden whenever the prediction is.")
        else:
            self._say("Looking…")
            self._asking.ask(
                lambda report: semantic_search.finder(session, report, Priority.INSTANT).neighbors(
                    sentence, _SHOWN
                )
            )

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.setVisible(bool(text))
        for part in (self.download, *(part for match in self.matches for part in match)):
            part.hide()

    def _show(self, found: list[Match]) -> None:
        self._say("" if found else "Labelled sentences like this one will show here.")
        self.was_seen |= bool(found)
        for (title, text), (sentence, cosine) in zip(self.matches, found, strict=False):
            title.setText(
                f"{capital(self.session.scheme.show(sentence.value or 0))} · {cosine:.0%} alike"
            )
            text.setText(clipped(sentence.text, _MAX_LENGTH))
            title.show()
            text.show()
