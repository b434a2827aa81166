"""A live preview of the chosen files, with the guesses about them open to correction."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from annotator.core.transfer import preview
from annotator.core.transfer.preview import Preview
from annotator.errors import WrongEncoding
from annotator.formats.about import Correction
from annotator.formats.layout import Choices
from annotator.formats.roles import Role
from annotator.formats.sources import Source
from annotator.gui.dialogs.base import Dialog
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.controls import Choice, ElidedLabel, label
from annotator.gui.widgets.document import DocumentForm, sentence_columns
from annotator.gui.widgets.layouts import column, fix_width, holding, row
from annotator.gui.widgets.table import Column, TableView
from annotator.gui.wording import capital, counted
from model_core.errors import UserError
from model_core.texts import SPLITS

_ROLES: dict[Role, str] = {
    "text": "Sentence",
    "label": "Label",
    "agreement": "Agreement",
    "annotator": "Annotator",
    "target": "Target entity",
    "date": "Date",
    "ticker": "Ticker",
    "document": "Document",
}
_MAX_COLUMNS = 30
_ENCODINGS: dict[str | None, str] = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC)",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
}


class Use(NamedTuple):
    verb: str
    roles: Collection[Role]


IMPORT = Use("Import", _ROLES)
SCORE = Use("Score", ("text", "target", "document"))
DATED = Use("Use", ("text", "target", "date", "ticker"))


class SourcesDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        locations: Sequence[str],
        then: Callable[[list[Source]], object],
        use: Use = IMPORT,
    ) -> None:
        super().__init__(parent, f"{use.verb} files", use.verb, 1040)
        self.session, self._then = session, then
        unread: dict[Role, str] = {role: "" for role in _ROLES if role not in use.roles}
        self.choices = dict.fromkeys(locations, Choices(unread))
        self.preview: Preview | None = None
        self._answered: set[str] = set()  # previewed, with no question left
        self._finishing = False
        self._location: str | None = None  # of the preview that is showing
        self.files = Choice("File", {each: Path(each).name for each in locations}, self._look)
        self.state = ElidedLabel(role="muted")
        self.encoding = Choice("Encoding", _encodings(None), self._choose_encoding)
        self.encoding.setToolTip("Change this if accents, quotes or currency signs look wrong.")
        fix_width(self.encoding, 280)
        self.encoding_field = having(
            holding(row(label("Encoding"), self.encoding, spacing=10)), visible=False
        )
        self.rows = TableView[Any]("Preview")
        self.part = having(Choice("Document", {}, self._look), visible=False)
        self.form = having(DocumentForm(), visible=False)
        self.form.edited.connect(self._correct)
        self.rows.setMinimumHeight(230)
        self.roles = {
            role: Choice(title, {}, partial(self._choose_column, role))
            for role, title in _ROLES.items()
            if role in use.roles
        }
        self.columns = holding(_grid({_ROLES[role]: box for role, box in self.roles.items()}))
        self.meanings: dict[str, Choice] = {}
        self._mapping = column()
        self.date_order = Choice(
            "Dates",
            {None: "Automatic", "dmy": "Day first", "mdy": "Month first"},
            self._choose_rest,
        )
        self.split = Choice(
            "Split", {None: "Automatic"} | {s: f"All {s}" for s in SPLITS}, self._choose_rest
        )
        self.annotator = QLineEdit(placeholderText="The file")
        self.articles = QCheckBox("Split long texts into sentences")
        self.phrases = having(QCheckBox("Every phrase of each tree"), visible=False)
        for signal in (self.annotator.editingFinished, self.articles.clicked, self.phrases.clicked):
            signal.connect(lambda *_: self._choose_rest())
        rest: dict[str, QWidget] = {"Dates": self.date_order} if "date" in use.roles else {}
        rest |= {"Split": self.split, "Labelled by": self.annotator} if use is IMPORT else {}
        self.rest = holding(_grid(rest))
        self.lay_out(
            row(self.files, self.part, (self.state, 1), self.encoding_field, spacing=12),
            (row((self.rows, 1), self.form, spacing=18), 1),
            self.columns,
            self._mapping,
            self.rest,
            row(self.articles, self.phrases, None),
        )
        self._looking = LatestRequest[Preview](session.tasks, self._show, self._refuse)
        self.finished.connect(self._looking.drop)
        self._look()

    def perform(self) -> None:
        """Files that have not been looked at are previewed in turn, stopping at the first
        question."""
        self._choose_rest(look=False)
        self._keep_correction()
        if waiting := [each for each in self.choices if each not in self._answered]:
            self._finishing, self.files.value = True, waiting[0]
            self._look()
            raise UserError("")
        self._then([Source(location, choices) for location, choices in self.choices.items()])

    def _look(self) -> None:
        location, session = self.files.value, self.session
        self._answered.discard(location)
        self.go.setEnabled(False)
        self.state.setText("Reading…")
        source = Source(location, self.choices[location])
        job = partial(preview.look, source, session.scheme, wanted=self.part.value)
        self._location = None
        self._looking.ask(session.on_files(job))

    def _refuse(self, error: BaseException) -> None:
        self._finishing = False
        self.state.clear()
        self.rows.set_columns([])
        self.form.hide()
        is_encoding = isinstance(error, WrongEncoding)
        self._show_encoding(None, is_text=is_encoding)
        self._enable_columns(not is_encoding)
        self.complain(str(error))

    def _show(self, found: Preview) -> None:
        self.preview, layout, choices = found, found.layout, self.choices[self.files.value]
        self._location = self.files.value
        self._show_rows(found)
        self._show_document(found)
        for role, box in self.roles.items():
            box.offer({"": "None"} | {name: name[:30] for name in found.columns})
            box.value = layout.columns.get(role, "")
        self.columns.setVisible(found.document is None)
        self.articles.setVisible(found.document is None)
        self.phrases.setVisible(found.has_phrases)
        self.date_order.setEnabled("date" in layout.columns and not found.document)
        self.annotator.setEnabled("label" in layout.columns)
        self.date_order.value, self.split.value = choices.date_order, choices.split
        self.annotator.setText(choices.annotator or "")
        self.articles.setChecked(choices.split_sentences)
        self.phrases.setChecked(choices.phrases)
        self._show_meanings(found, choices)
        self._enable_columns(True)
        self._show_encoding(found.encoding, is_text=found.encoding is not None)

        question = layout.question
        self.complain(str(question or ""))
        self.go.setEnabled(question is None)
        if question:
            self._finishing = False
        else:
            self._answered.add(self.files.value)
            if self._finishing:
                self.go.click()

    def _show_rows(self, found: Preview) -> None:
        if document := found.document:
            size, spare = len(document.sentences), len(document.left_out)
            self.state.setText(f"{counted(size, 'sentence')}; {counted(spare, 'line')} left out")
            self.rows.set_columns(sentence_columns(document.sentences))
            self.rows.show_items(document.sentences)
            return
        self.state.setText(f"The start of {found.name}")
        names, text = found.columns[:_MAX_COLUMNS], found.layout.columns.get("text")
        wide = 0 if len(names) < 6 else 50
        self.rows.set_columns(
            [
                Column(name, itemgetter(index), wide if name == text else 13)
                for index, name in enumerate(names)
            ]
        )
        self.rows.show_items(found.rows)

    def _show_document(self, found: Preview) -> None:
        self.part.offer({name: name[-40:] for name in found.names})
        self.part.value = found.name
        self.part.setVisible(len(found.names) > 1 and found.document is not None)
        self.form.setVisible(found.document is not None)
        self.rest.setVisible(found.document is None or Path(self.files.value).is_dir())
        self.rows.set_lines(2 if found.document else 1)
        self.rows.setMinimumHeight(400 if found.document else 230)
        if found.document:
            self.form.show_document(found.document.facts, found.document.speakers)

    def _correct(self) -> None:
        try:
            self._keep_correction()
        except UserError as error:
            self.complain(str(error))
        else:
            self.complain("")

    def _keep_correction(self) -> None:
        """The form stays as it was typed, and so always holds all that differs from the preview."""
        if self._location and (found := self.preview) and found.document:
            made = found.document.correction.then(self.form.correction().checked())
            before = self.choices[self._location]
            corrections = {**before.corrections, found.name: made}
            if made != Correction() or found.name in before.corrections:
                self.choices[self._location] = replace(before, corrections=corrections)

    def _enable_columns(self, is_enabled: bool) -> None:
        for box in (self.columns, *self.meanings.values()):
            box.setEnabled(is_enabled)

    def _show_encoding(self, used: str | None, *, is_text: bool) -> None:
        """It stays in sight once chosen, so that a choice that fails can be taken back."""
        location = self.files.value
        chosen = self.choices[location].encoding
        self.encoding.offer(_encodings(None if chosen else used))
        self.encoding.value = chosen
        self.encoding_field.setVisible(is_text or bool(chosen) or Path(location).is_dir())

    def _show_meanings(self, found: Preview, choices: Choices) -> None:
        if (item := self._mapping.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        scheme, self.meanings = self.session.scheme, {}
        options = {None: "Choose…", "": "No label"} | {
            name: capital(name) for name in scheme.classes
        }
        for typed, value in found.layout.labels.items():
            if value is None or scheme.label_type is str:  # a number speaks for itself
                box = self.meanings[typed] = Choice(
                    f"What {typed} means", options, partial(self._choose_meaning, typed)
                )
                box.value = (
                    choices.label_map.get(typed) if value is None else scheme.class_of(value)
                )
        if self.meanings:
            self._mapping.addWidget(
                holding(_grid({f"“{typed[:14]}” is": box for typed, box in self.meanings.items()}))
            )

    def _choose_column(self, role: Role) -> None:
        self._change(
            columns={**self.choices[self.files.value].columns, role: self.roles[role].value}
        )

    def _choose_encoding(self) -> None:
        """A column whose name has accents is about to be called something else."""
        columns = self.choices[self.files.value].columns
        kept = {role: name for role, name in columns.items() if name.isascii()}
        self._change(encoding=self.encoding.value, columns=kept)

    def _choose_meaning(self, typed: str) -> None:
        meanings = {**self.choices[self.files.value].label_map, typed: self.meanings[typed].value}
        self._change(
            label_map={name: meaning for name, meaning in meanings.items() if meaning is not None}
        )

    def _choose_rest(self, *, look: bool = True) -> None:
        location = self.files.value
        self.choices[location] = replace(
            self.choices[location],
            split=self.split.value,
            annotator=self.annotator.text().strip() or None,
        )
        if look:
            self._change(
                date_order=self.date_order.value,
                split_sentences=self.articles.isChecked(),
                phrases=self.phrases.isChecked(),
            )

    def _change(self, **changes: Any) -> None:
        before = self.choices[self.files.value]
        if (after := replace(before, **changes)) != before:
            self.choices[self.files.value] = after
            self._look()


def _encodings(detected: str | None) -> dict[str | None, str]:
    automatic = "Automatic"
    if detected:
        automatic += f": {_ENCODINGS.get(detected, detected.upper().removesuffix('-SIG'))}"
    return {None: automatic, **_ENCODINGS}


def _grid(fields: dict[str, QWidget]) -> QGridLayout:
    grid = having(QGridLayout(), horizontalSpacing=10, verticalSpacing=8)
    grid.setContentsMargins(0, 0, 0, 0)
    for index, (title, field) in enumerate(fields.items()):
        line, across = divmod(index, 4)
        grid.addWidget(label(title), line, 2 * across, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(field, line, 2 * across + 1)
        field.setAccessibleName(field.accessibleName() or title)
        fix_width(field, 128)
    for across in range(4):
        grid.setColumnMinimumWidth(2 * across, 100)
        grid.setColumnMinimumWidth(2 * across + 1, 128)
    grid.setColumnStretch(8, 1)
    return grid
