"""Handing bundles out and back, and merging them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from annotator.core import bundles
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base import Dialog
from annotator.gui.dialogs.place import FolderBox
from annotator.gui.session import Session
from annotator.gui.widgets.basics import counted, form, label
from annotator.store.imports import Added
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
            label(
                f"{shared} Bundles hold no labels. Their sentences are set aside for two weeks.",
                "muted",
                wrap=True,
            ),
        )

    def perform(self) -> None:
        session = self.session
        folder = self.folder.path()
        names = self.names.text().split(",")
        count = self.count.value()
        if not "".join(names).strip():
            raise UserError("Name at least one person.")
        session.begin(
            "Writing bundles",
            lambda _: bundles.hand_out(session.project, names, count, folder),
            lambda sizes: choosing.announce(
                session, folder, f"Wrote {counted(len(sizes), 'bundle')}"
            ),
        )


def choose(parent: QWidget) -> list[str]:
    return choosing.files_to_read(parent, f"FinLabel bundles (*{bundles.SUFFIX})")


def hand_back(parent: QWidget, session: Session) -> None:
    name = f"{session.project.name}-from-{session.labeler.name}"
    if path := choosing.file_to_save(parent, name, {"FinLabel bundle": bundles.SUFFIX}):
        session.begin(
            "Writing the bundle",
            lambda _: bundles.hand_back(session.project, path, overwrite=True),
            lambda count: choosing.announce(session, path, f"Wrote {counted(count, 'sentence')}"),
        )


def merge(session: Session, paths: Sequence[str]) -> None:
    def done(added: list[Added]) -> None:
        session.reload()
        new, known = sum(each.labels for each in added), sum(each.known_labels for each in added)
        session.tell(
            f"Merged {counted(len(added), 'bundle')}: {counted(new, 'new label')}, {known:,} "
            "already present."
        )

    if paths:
        session.begin_on_files(
            "Merging", partial(bundles.merge_all, session.project, [*map(Path, paths)]), done
        )
