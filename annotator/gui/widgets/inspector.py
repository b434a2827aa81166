"""Type or edit a sentence, and watch the words that count and each layer's answer change."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from annotator.core.learning import evaluation
from annotator.core.learning.evaluation import View
from annotator.gui.qt import timer
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.bars import PredictionView
from annotator.gui.widgets.controls import hint
from annotator.gui.widgets.layouts import column, fix_width, row, scrolling
from annotator.gui.widgets.passage import MarkedText
from annotator.worker.server import Priority
from model_core.texts import Text

_TYPING_PAUSE_MS = 250
_MAX_LENGTH = 3000


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.target = ""
        self.editor = QPlainTextEdit(placeholderText="Type any sentence", tabChangesFocus=True)
        self.editor.setAccessibleName("Sentence to try")
        self.editor.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 26)
        self.words = MarkedText("The words that drove the prediction")
        self.legend = hint(
            "Blue words push towards positive; orange, underlined ones towards negative."
        )
        self.prediction = PredictionView(session.scheme)
        fix_width(self.prediction, 270)
        self.beneath = column()  # for the page's own controls
        left = column(
            self.editor, (scrolling(column(self.words, self.legend, None)), 1), self.beneath
        )
        self.setLayout(row((left, 1), self.prediction, spacing=18))
        self._asking = LatestRequest[View | None](
            session.tasks, self._show, lambda error: self.prediction.show_message(str(error))
        )
        self._pause = timer(self, _TYPING_PAUSE_MS, self._ask)
        self.editor.textChanged.connect(self._pause.start)
        session.rounds_changed.connect(self._pause.start)
        self._ask()

    def inspect(self, text: Text) -> None:
        self.target = text.target
        self._asking.drop()
        self.editor.setPlainText(text.text)
        self._clear("Reading…" if text.text else "")

    def _clear(self, message: str) -> None:
        self.words.show_text("")
        self.legend.hide()
        self.prediction.show_message(message)

    def _ask(self) -> None:
        text, session = Text(self.editor.toPlainText()[:_MAX_LENGTH], self.target), self.session
        self._text = text.text
        if not text.text.strip():
            self._asking.drop()
            self._clear("Each layer’s answer will appear here.")
            return
        if not self.prediction.is_showing:
            self._clear("Reading…")
        self._asking.ask(
            lambda report: evaluation.view(
                session.project, session.runner(report, Priority.INSTANT), text, words=True
            )
        )

    def _show(self, view: View | None) -> None:
        if view is None:
            self._clear("There is no model yet. Label a few sentences first.")
            return
        self.prediction.show_layers(view.model, view.layers, view.cut_short)
        self.words.show_text(self._text if view.influences else "", pushes=view.influences)
        self.legend.setVisible(bool(view.influences))
