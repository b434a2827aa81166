"""Handing bundles out and back, and merging them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from annotator.core.labeling import bundles, merging
from annotator.core.labeling.merging import GuidelinesDiffer, Whose
from annotator.core.transfer.reconciling import Added
from annotator.formats.bundles import SUFFIX
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base import Dialog
from annotator.gui.dialogs.folder_box import FolderBox
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, hint, label
from annotator.gui.widgets.layouts import form
from annotator.gui.wording import counted
from model_core.errors import UserError


class HandOutDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Hand out sentences", "Write bundles", 560)
        self.session = session
        self.names = QLineEdit(placeholderText="Names, with commas between them")
        self.count = QSpinBox(minimum=1, maximum=20_000, value=200, singleStep=50)
        self.folder = FolderBox(choosing.last_folder())
        overlap = session.project.overlap
        shared = (
            f"{overlap.percent}% of the sentences go to {overlap.readers} people each."
            if overlap.percent
            else "No sentence goes to two people, so agreement will not be measured."
        )
        fields = form({"For": self.names, "Sentences each": self.count, "Save in": self.folder})
        self.lay_out(
            fields,
            hint(f"{shared} Bundles hold no labels. Their sentences are set aside for two weeks."),
        )

    def perform(self) -> None:
        session = self.session
        folder = self.folder.path()
        names = self.names.text().split(",")
        count = self.count.value()
        if not "".join(names).strip():
            raise UserError("Name at least one person.")
        session.begin_change(
            "Writing bundles",
            lambda _: bundles.hand_out(session.project, names, count, folder),
            lambda sizes: choosing.announce(
                session, folder, f"Wrote {counted(len(sizes), 'bundle')}"
            ),
        )


def choose(parent: QWidget) -> list[str]:
    return choosing.files_to_read(parent, f"FinLabel bundles (*{SUFFIX})")


def hand_back(parent: QWidget, session: Session) -> None:
    name = f"{session.project.name}-from-{session.project.my_name}"
    if path := choosing.file_to_save(parent, name, {"FinLabel bundle": SUFFIX}):
        session.begin(
            "Writing the bundle",
            lambda _: bundles.hand_back(session.project, path, overwrite=True),
            lambda count: choosing.announce(session, path, f"Wrote {counted(count, 'sentence')}"),
        )


class GuidelinesChoice(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, paths: Sequence[str], asked: GuidelinesDiffer
    ) -> None:
        super().__init__(parent, "Merge another project’s labels", "Merge", 600)
        self._merge = partial(merge, parent, session, paths)
        self.whose = Choice("Guidelines", {"ours": "Keep this project’s", "theirs": "Use theirs"})
        theirs = having(
            QPlainTextEdit(asked.theirs), readOnly=True, accessibleName="Their guidelines"
        )
        self.lay_out(
            label(f"{asked} They read:", wrap=True), (theirs, 1), form({"Guidelines": self.whose})
        )

    def perform(self) -> None:
        self._merge(self.whose.value)


def merge(
    parent: QWidget, session: Session, paths: Sequence[str], guidelines: Whose | None = None
) -> None:
    def done(added: list[Added]) -> None:
        new, known = sum(each.labels for each in added), sum(each.known_labels for each in added)
        moved = sum(each.moved for each in added)
        session.tell(
            f"Merged {counted(len(added), 'bundle')}: {counted(new, 'new label')}, {known:,} "
            "already present."
            + f" {counted(moved, 'sentence')} moved to another split."
            * bool(moved)
        )

    def failed(error: BaseException) -> None:
        if isinstance(error, GuidelinesDiffer):
            GuidelinesChoice(parent, session, paths, error).open()
        else:
            session.show_error(error)

    if paths:
        job = partial(
            merging.merge_all, session.project, [*map(Path, paths)], guidelines=guidelines
        )
        session.begin_change("Merging", session.on_files(job), done, failed)
