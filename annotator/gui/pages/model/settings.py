"""The base model, the sampling strategy and the training recipe. Changes apply from the next
round."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from annotator.gui.loop import Loop
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, ElidedLabel, button, hint
from annotator.gui.widgets.layouts import card, column, form, row, scrolling, tab
from model_core.recipe import LIMITS, PAPER, Recipe
from model_core.strategies import STRATEGIES

# Title, decimals, step, and what 0 means where it is special.
_NUMBERS = {
    "layers": ("Layers to thaw", 0, 1, "Automatic"),
    "epochs": ("Epochs", 0, 1, "Automatic"),
    "learning_rate": ("Peak learning rate", 6, 1e-5, "Automatic"),
    "batch_size": ("Batch size", 0, 8, "Automatic"),
    "tokens_kept": ("Share of tokens kept", 2, 0.05, "Automatic"),
    "max_length": ("Longest input, in tokens", 0, 16, ""),
    "thawing": ("Share of the round spent thawing", 2, 0.05, "All at once"),
    "layer_decay": ("Each layer’s rate, against the one above", 2, 0.05, ""),
    "warmup": ("Share of the round spent warming up", 2, 0.05, ""),
    "dropout": ("Dropout", 2, 0.05, "None"),
    "class_balance": ("Extra weight for rare classes", 2, 0.05, "None"),
}
_SWITCHES = {
    "slanted": "Slanted triangular schedule",
    "weigh_agreement": "Weigh labels by agreement",
}


class SettingsTab(QWidget):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.base = ElidedLabel()
        self.strategy = Choice("Sampling strategy", STRATEGIES, self._save_strategy)
        self.numbers: dict[str, QDoubleSpinBox] = {}
        for name, (_, decimals, step, special) in _NUMBERS.items():
            box = having(
                QDoubleSpinBox(),
                decimals=decimals,
                singleStep=step,
                specialValueText=special,
                keyboardTracking=False,
            )
            box.setRange(*LIMITS[name])
            box.valueChanged.connect(
                lambda value, name=name, whole=not decimals: self._set(
                    name, int(value) if whole else value
                )
            )
            self.numbers[name] = box
        self.switches = {name: QCheckBox(title) for name, title in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.clicked.connect(lambda checked, name=name: self._set(name, checked))
        fields = [(_NUMBERS[name][0], box) for name, box in self.numbers.items()]
        choose = button("Choose model…", loop.model_wanted.emit)
        base = row((self.base, 1), choose)
        general = card("", form({"Base model": base, "Next sentence": row(self.strategy, None)}))
        recipe = card(
            "Training",
            hint(
                "Automatic settings follow the number of labels. Changes apply from the next round."
            ),
            row(
                (form(dict(fields[:6])), 1),
                (column(form(dict(fields[6:])), row(*self.switches.values())), 1),
                spacing=36,
            ),
            row(
                button("Defaults", lambda: self._adopt(Recipe())),
                button("The FinBERT paper’s recipe", lambda: self._adopt(PAPER)),
                None,
            ),
        )
        self.setLayout(column(tab(column(scrolling(column(general, recipe, None, spacing=12))))))
        session.reloaded.connect(self._show)
        self._show()

    def _show(self) -> None:
        settings = self.session.project.settings
        self.base.setText(settings.base + " (standing in for FinBERT)" * settings.stand_in)
        self.strategy.value = settings.strategy
        for name, box in self.numbers.items():
            if not box.hasFocus():
                with QSignalBlocker(box):
                    box.setValue(getattr(settings.recipe, name))
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings.recipe, name))

    def _set(self, name: str, value: Any) -> None:
        self.session.configure(
            recipe=replace(self.session.project.settings.recipe, **{name: value})
        )

    def _adopt(self, recipe: Recipe) -> None:
        self.setFocus()
        self.session.configure(recipe=recipe)
        self._show()

    def _save_strategy(self) -> None:
        self.session.configure(strategy=self.strategy.value)
