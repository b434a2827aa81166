"""A model, by its name on Hugging Face or from a folder."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QWidget

from annotator.gui.dialogs import choosing
from annotator.gui.qt import having
from annotator.gui.widgets.controls import button
from annotator.gui.widgets.layouts import row
from model_core import hub

BASES = (
    hub.DEFAULT_MODEL,
    "yiyanghkust/finbert-tone",
    hub.FALLBACK_MODEL,
    hub.PLAIN_BERT,
    hub.MULTILINGUAL_MODEL,
    "distilbert/distilbert-base-uncased",
)
ENCODERS = (
    hub.SEARCH_MODEL,
    "intfloat/e5-small-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)


class ModelBox(QWidget):
    def __init__(self, title: str, suggested: Sequence[str], current: str | None = None) -> None:
        """The first suggestion is the default."""
        super().__init__()
        self._default = suggested[0]
        self.box = having(
            QComboBox(), editable=True, accessibleName=title, minimumContentsLength=12
        )
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.addItems(suggested)
        self.box.setCurrentText(current or self._default)
        if edit := self.box.lineEdit():
            edit.home(False)
        self.setLayout(row((self.box, 1), button("Folder…", self._browse)))

    @property
    def name(self) -> str:
        return self.box.currentText().strip() or self._default

    @property
    def unless_default(self) -> str | None:
        return None if self.name == self._default else self.name

    def _browse(self) -> None:
        if chosen := choosing.folder(self, "Choose a model folder"):
            self.box.setCurrentText(str(chosen))
