"""Choosing the model that rounds start from."""

from PySide6.QtWidgets import QComboBox, QWidget

from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base import Dialog
from annotator.gui.loop import Loop
from annotator.gui.qt import having
from annotator.gui.widgets.basics import button, label, row
from model_core import hub

_SUGGESTED = (
    hub.DEFAULT_MODEL,
    "yiyanghkust/finbert-tone",
    hub.FALLBACK_MODEL,
    hub.MULTILINGUAL_MODEL,
    "distilbert/distilbert-base-uncased",
)


class ModelBox(QWidget):
    def __init__(self, current: str | None) -> None:
        super().__init__()
        self.box = having(QComboBox(), editable=True, accessibleName="Base model")
        self.box.addItems(_SUGGESTED)
        self.box.setCurrentText(current or hub.DEFAULT_MODEL)
        self.setLayout(row((self.box, 1), button("Folder…", self._browse)))

    @property
    def name(self) -> str | None:
        """None for the default."""
        typed = self.box.currentText().strip()
        return None if typed in ("", hub.DEFAULT_MODEL) else typed

    def _browse(self) -> None:
        if chosen := choosing.folder(self, "Choose a model folder"):
            self.box.setCurrentText(str(chosen))


class BaseModelDialog(Dialog):
    def __init__(self, parent: QWidget, loop: Loop) -> None:
        super().__init__(parent, "Base model", "Use this model")
        self.loop = loop
        self.model = ModelBox(loop.project.desk.base)
        advice = (
            "Any BERT, RoBERTa or DistilBERT model, by its name on Hugging Face or from a "
            "folder. It applies from the next round; your labels stay as they are."
        )
        self.lay_out(label(advice, wrap=True), self.model)

    def perform(self) -> None:
        self.loop.use_base(self.model.name)
