"""The preview of files that are about to be read."""

from annotator.gui.dialogs.sources import SourcesDialog
from tests.gui.driving import until
from tests.gui.test_pages import choose


def test_the_preview_shows_the_encoding_and_can_change_it(window, opened, project, tmp_path):
    (path := tmp_path / "mac.csv").write_bytes("text\nNokia’s profit rose\n".encode("mac-roman"))
    chosen = []
    dialog = SourcesDialog(window, opened(project).session, [str(path)], chosen.extend)
    dialog.show()
    until(dialog.go.isEnabled)
    assert dialog.encoding.currentText() == "Automatic: Western (Windows)"

    choose(dialog.encoding, "utf-8")
    until(dialog.problem.isVisible)
    assert "Choose another encoding, or" in dialog.problem.text()
    assert (dialog.encoding.isVisible(), dialog.go.isEnabled()) == (True, False)

    choose(dialog.encoding, "mac-roman")
    until(dialog.go.isEnabled)
    assert dialog.preview.rows == [["Nokia’s profit rose"]]
    dialog.go.click()
    assert chosen[0].choices.encoding == "mac-roman"
