"""The preview of files that are about to be read."""

from annotator.core.transfer import documents
from annotator.gui.dialogs import imports
from annotator.gui.dialogs.documents import DocumentsDialog
from annotator.gui.dialogs.sources import SourcesDialog
from annotator.gui.widgets.record import SentencePanel
from tests.core.test_documents import WELCOME, bring, exported, offered
from tests.gui.driving import until
from tests.gui.test_pages import choose
from tests.samples import FILES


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


def retype(box, text):
    box.setText(text)
    box.editingFinished.emit()


def test_the_preview_shows_a_call_and_takes_corrections(window, opened, project):
    imports.ask(window, (session := opened(project).session), [str(FILES / "call_bare_names.txt")])
    dialog = window.findChild(SourcesDialog)
    until(dialog.go.isEnabled)
    form = dialog.form
    assert [form.boxes[name].text() for name in ("ticker", "date")] == ["ACME", "2024-10-24"]
    retype(form.boxes["date"], "soon")
    dialog.go.click()
    assert "not a clear date" in dialog.problem.text()
    retype(form.boxes["date"], "2024-10-25")
    retype(form.speakers[1][0], "Patricia Doe")
    retype(form.speakers[1][0], "Pat Q. Doe")
    choose(form.speakers[2][1], "analyst")
    dialog.go.click()
    until(lambda: session.tally.sentences)
    found = documents.read(project, "call_bare_names.txt")
    assert found.facts.date == "2024-10-25"
    assert found.speakers[1:3] == [("Pat Q. Doe", "management"), ("Sam Roe", "analyst")]


def test_documents_are_corrected_later_and_lines_brought_back(window, opened, project):
    bring(project)
    dialog = DocumentsDialog(window, opened(project).session)
    dialog.show()
    until(lambda: dialog.sentences.items)
    retype(dialog.form.boxes["ticker"], "brch")
    until(lambda: dialog.listing.items[0][1].ticker == "BRCH")
    line = dialog.left_out.items[0]
    dialog.left_out.selectRow(0)
    dialog.bring.click()
    until(lambda: len(dialog.sentences.items) == 7)
    assert exported(project)[line.text]["ticker"] == "BRCH"
    assert line not in dialog.left_out.items


def test_the_data_page_lists_boilerplate_and_takes_the_mark_off(opened, project):
    bring(project)
    page = opened(project).show_page("Data")
    choose(page.state, "boilerplate")
    until(lambda: page.count.text() == "2 sentences")
    panel = page.findChild(SentencePanel)
    until(panel.boilerplate.isChecked)
    panel.boilerplate.click()
    assert WELCOME in offered(project)
