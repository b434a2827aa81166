"""The base model, the sampling strategy and the training recipe. Changes apply from the next
round."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from annotator.core.project import Project
from annotator.gui.loop import Loop
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, ElidedLabel, button, hint, text_box
from annotator.gui.widgets.layouts import card, column, form, row, scrolling, tab
from model_core.prompts import DEFAULT_PROMPT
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
        self.quick = QCheckBox("Follow every label, and teach the rounds where that helps")
        self.quick.clicked.connect(self._save_quick)
        self.prompt = text_box("Prompt", DEFAULT_PROMPT)
        self.prompt.editingFinished.connect(self._save_prompt)
        advice = hint(
            "It reads the prompt after each sentence. Word it so that your label would fit at "
            "<mask>. <target> stands for the sentence’s company."
        )
        quick = card("Quick learner", self.quick, form({"Prompt": self.prompt}), advice)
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
        self.setLayout(
            column(tab(column(scrolling(column(general, quick, recipe, None, spacing=12)))))
        )
        quick.setVisible(session.scheme.has_probabilities)
        session.reloaded.connect(self._show)
        self._show()

    def _show(self) -> None:
        settings = self.session.project.settings
        self.base.setText(settings.base + " (standing in for FinBERT)" * settings.stand_in)
        self.strategy.value = settings.strategy
        self.quick.setChecked(settings.quick_learner)
        if not self.prompt.hasFocus():
            self.prompt.setText(self.session.project.prompt)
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

    def _save_quick(self, is_on: bool) -> None:
        self.session.configure(quick_learner=is_on)
        self.loop.fetch()

    def _save_prompt(self) -> None:
        if (prompt := self.prompt.text()) != self.session.project.prompt:
            self.session.change(partial(Project.set_prompt, prompt=prompt))

    def _save_strategy(self) -> None:
        self.session.configure(strategy=self.strategy.value)
