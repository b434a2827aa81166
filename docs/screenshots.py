"""Take the manual's screenshots from the demo: `python -m docs.screenshots [FOLDER]`.

With a folder, it takes every page in both themes instead, for a look after a change.
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from annotator.core import demo
from annotator.gui import app, preferences, theme
from annotator.gui.session import Notice
from annotator.gui.window import MainWindow
from annotator.gui.workspace import PAGES
from model_core.hub import FALLBACK_MODEL
from tests.gui.driving import activate, pause, press, until


def main(window: MainWindow, scratch: Path, folder: Path | None) -> None:
    window.resize(1280, 700)
    activate(window)
    workspace = window.adopt(demo.open_at(scratch / "Demo", FALLBACK_MODEL))
    until(lambda: workspace.session.rounds, 300)
    workspace.session.noticed.emit(Notice("", topic="project"))
    label = workspace.show_page("Label")
    while not (label.offer.reason.startswith("close call") and len(label.offer.sentence.text) > 70):
        press(window, "s")
    label.saved.clear()
    here = Path(__file__).parent
    shots = [(page, look) for page in PAGES for look in ("light", "dark")]
    for page, look in shots if folder else [("Label", "light"), ("Errors", "dark")]:
        preferences.put("theme", look)
        theme.apply()
        workspace.show_page(page)
        pause(0.5)
        until(lambda: not workspace.session.tasks.running)
        pause(1.5)
        window.grab().save(
            str(folder / f"{page}-{look}.png" if folder else here / f"{page.lower()}.png")
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = name
        main_window = app.start(QApplication([]))
        try:
            main(main_window, Path(name), Path(sys.argv[1]) if sys.argv[1:] else None)
        finally:
            main_window.close()
