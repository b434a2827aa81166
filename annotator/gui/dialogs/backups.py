"""Going back to a backup."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotator.core.project import backups
from annotator.core.project.backups import Backup
from annotator.gui.dialogs.base import Dialog
from annotator.gui.widgets.controls import hint
from annotator.gui.widgets.table import Column, TableView, number_column


class BackupsDialog(Dialog):
    def __init__(self, parent: QWidget, folder: Path, restore: Callable[[Backup], object]) -> None:
        super().__init__(parent, "Restore a backup", "Restore")
        self._restore = restore
        labels = cache(backups.labels_in)
        self.table = TableView[Backup](
            "Backups",
            Column("Made", lambda each: f"{each.made_at.astimezone():%A %d %B %Y, %H:%M:%S}"),
            number_column(
                "Labels", lambda each: "unreadable" if (n := labels(each)) is None else f"{n:,}", 10
            ),
        )
        self.table.selected.connect(lambda: self.go.setEnabled(self.table.current is not None))
        self.table.show_items(found := backups.available(folder), 0)
        advice = (
            "What you have now is kept as a backup too. A team server’s backup opens as a "
            "separate project."
        )
        self.lay_out(
            (self.table, 1),
            hint(advice if found else "There are no backups yet. They are made as you work."),
        )

    def perform(self) -> None:
        if chosen := self.table.current:
            self._restore(chosen)
