"""Score files with the active model, and read a document tinted by sentiment."""

from itertools import accumulate

from PySide6.QtWidgets import QCheckBox, QTextBrowser

from annotator.core.learning import models
from annotator.core.transfer.scoring import DocumentScore, Scores, Scoring
from annotator.formats.sources import Source
from annotator.gui import theme
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.sources import SCORE, SourcesDialog
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets import passage
from annotator.gui.widgets.controls import ElidedLabel, button, label, styled
from annotator.gui.widgets.layouts import column, row
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.gui.wording import counted
from annotator.worker.server import Priority
from model_core.progress import Report

_SHOWN = 300  # sentences laid out at once
_PARAGRAPH = 5


class ScorePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.scores: Scores | None = None
        self._first = 0
        self.documents = TableView[DocumentScore](
            "Documents",
            Column("Document", lambda d: d.name),
            number_column("Sentences", lambda d: f"{d.classes.total():,}", 7),
            Column("Score", lambda d: f"{d.score:+.2f}", 7, lambda d: 3 * d.score),
        )
        browser = QTextBrowser(openLinks=False)
        self.reader = styled(having(browser, accessibleName="The tinted document"), "passage")
        self.reader.document().setDocumentMargin(18)
        self.summary, self.position = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self.fast = QCheckBox("Faster, slightly less exact")
        self.earlier = button("Earlier", lambda: self._read(self._first - _SHOWN), "quiet")
        self.later = button("Later", lambda: self._read(self._first + _SHOWN), "quiet")
        top = row(
            button("Score files…", self.choose, "primary"),
            self.fast,
            (self.summary, 1),
            button("Save sentences…", lambda: self._save("sentence-scores")),
            button("Save documents…", lambda: self._save("document-scores")),
            spacing=12,
        )
        legend = label("Blue is positive; orange and underlined is negative.", "muted")
        reading = column(
            (self.reader, 1), row(legend, None, self.position, self.earlier, self.later)
        )
        body = row((self.documents, 1), (reading, 2), spacing=MARGIN)
        self.placeholder = Placeholder(column(top, (body, 1), spacing=12, margin=MARGIN))
        self.setLayout(column(self.placeholder))
        self.documents.selected.connect(lambda: self._read(0))
        theme.state.changed.connect(self._redraw)

    def refresh(self) -> None:
        if self.scores is None:
            advice = (
                "Score a call, a filing or a table with the active model, without adding it to "
                "the project."
            )
            self.placeholder.empty("Put the model to work", advice, ("Score files…", self.choose))

    def choose(self) -> None:
        if locations := choosing.files_to_read(self):
            SourcesDialog(self, self.session, locations, self.score, SCORE).open()

    def score(self, chosen: list[Source]) -> None:
        session, fast = self.session, self.fast.isChecked()

        def work(report: Report) -> Scores:
            run = session.runner(report, Priority.LONG)
            return Scores(
                Scoring(models.required_active(session.project), run, chosen, fast=fast),
                session.project.cache,
            )

        session.begin("Scoring", work, self._adopt)

    def _adopt(self, scores: Scores) -> None:
        self.scores = scores
        documents = list(scores.scoring.documents.values())
        self.summary.setText(
            f"{counted(sum(d.classes.total() for d in documents), 'sentence')} in "
            f"{counted(len(documents), 'document')}"
        )
        self.placeholder.fill()
        self.documents.show_items(documents, 0)
        self.session.tell_remarks(scores.scoring.remarks)

    def _redraw(self) -> None:
        self._read(self._first)

    def _read(self, first: int) -> None:
        if not (self.scores and (document := self.documents.current)):
            self.reader.clear()
            return
        self._first, total = first, document.classes.total()
        found = self.scores.sentences(document.name, first, _SHOWN)
        texts = [
            text + ("\n\n" if index % _PARAGRAPH == 0 else " ")
            for index, (text, _) in enumerate(found, 1)
        ]
        starts = accumulate(map(len, texts), initial=0)
        marks = [
            passage.tinted(start, start + len(text), score)
            for start, (text, score) in zip(starts, found, strict=False)
        ]
        self.reader.setHtml(passage.html("".join(texts), marks))
        self.position.setText(f"{first + 1:,} to {first + len(found):,} of {total:,}")
        self.earlier.setEnabled(first > 0)
        self.later.setEnabled(first + _SHOWN < total)

    def _save(self, name: str) -> None:
        if scores := self.scores:
            sheet = scores.sheet() if name == "sentence-scores" else scores.scoring.totals()
            choosing.save_table(self, self.session, name, sheet)
