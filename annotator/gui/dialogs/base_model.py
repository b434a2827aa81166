"""Choosing a model, such as the one that rounds start from."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from annotator.gui.dialogs.base import Dialog
from annotator.gui.session import Session
from annotator.gui.widgets.controls import label
from annotator.gui.widgets.model_box import BASES, ModelBox


class ModelDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        model: ModelBox,
        advice: str,
        action: str,
        then: Callable[[ModelBox], object],
    ) -> None:
        super().__init__(parent, model.box.accessibleName(), action)
        self.model, self._then = model, then
        self.lay_out(label(advice, wrap=True), model)

    def perform(self) -> None:
        self._then(self.model)


def for_base(parent: QWidget, session: Session) -> ModelDialog:
    advice = (
        "Any BERT, RoBERTa or DistilBERT model, by its name on Hugging Face or from a folder. It "
        "applies from the next round; your labels stay as they are."
    )
    box = ModelBox("Base model", BASES, session.project.settings.base)
    return ModelDialog(
        parent, box, advice, "Use this model", lambda _: session.use_base(box.unless_default)
    )
