"""Inside the bundle: open the window, import, label, train a round in the worker, and export."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication, QDialog

from annotator.core.project import Project
from annotator.gui import app
from annotator.gui.dialogs.exports import ExportLabelsDialog, ExportModelDialog
from annotator.gui.workspace import PAGES
from tests.gui.driving import activate, pause, press, until


def main(scratch: Path) -> int:
    window = app.start(QApplication([]))
    errors: list[BaseException] = []
    sys.excepthook = lambda kind, error, trace: errors.append(error)
    try:
        activate(window)
        workspace = window.adopt(Project.create(scratch / "project", model=str(scratch / "bert")))
        session = workspace.session
        workspace.import_files([str(scratch / "labeled.csv"), str(scratch / "pool.csv")])
        preview = until(lambda: window.findChild(QDialog))
        until(preview.go.isEnabled)
        preview.go.click()
        until(lambda: workspace.pages["Label"].candidate)
        activate(window)
        press(window, "1231231231")
        workspace.loop.retrain()
        until(lambda: session.active_round or "loop" in workspace.notices.shown, 300)
        assert session.active_round, workspace.notices.shown["loop"][0].text
        for kind, name, written in (
            (ExportLabelsDialog, "labels", "labels.jsonl"),
            (ExportModelDialog, "model", "model/model.safetensors"),
        ):
            dialog = kind(workspace, session)
            dialog.name.setText(name)
            dialog.folder.edit.setText(str(scratch))
            if isinstance(dialog, ExportLabelsDialog):
                dialog.format.value = "jsonl"
            dialog.go.click()
            until((scratch / written).is_file, 120)
        for page in PAGES:
            workspace.show_page(page)
            pause(0.2)
    finally:
        sys.excepthook = sys.__excepthook__
        window.close()
    if errors:
        raise errors[0]
    return 0
