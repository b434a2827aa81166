from functools import partial

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QTabWidget,
)

from annotator.core.labeling.labeler import Labeler
from annotator.core.learning import rounds, training
from annotator.core.project import backups, demo
from annotator.formats.sources import Source
from annotator.gui import app, theme
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.exports import ExportLabelsDialog, ExportModelDialog
from annotator.gui.workspace import PAGES
from annotator.store import sentences
from model_core.schemes import FIVE_CLASS, SCORE, SENTIMENT, Scheme
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add, run
from tests.gui.driving import activate, pause, press, until
from tests.gui.test_labeling import CTRL, notices


def dialog(window):
    return until(
        lambda: next((each for each in window.findChildren(QDialog) if each.isVisible()), None)
    )


def choose(box, value):
    box.value = value
    box.activated.emit(box.currentIndex())


@pytest.fixture
def trained(project):
    """Every tenth label is wrong, so that there are errors to review."""
    rows = samples.sentences(700)
    add(
        project,
        [
            (text, "neutral" if number % 10 == 0 else label)
            for number, (text, label) in enumerate(rows)
        ],
    )
    for seed in range(2):
        training.train(project, run, seed)
    return project


@pytest.mark.parametrize(
    "scheme", [SENTIMENT, FIVE_CLASS, SCORE, Scheme(("M&A", "<other>"))], ids=Scheme.describe
)
def test_every_page_of_an_empty_project_fits_a_small_screen(window, opened, make_project, scheme):
    window.resize(1280, 690)
    workspace = opened(make_project(scheme=scheme))
    for number, name in enumerate(PAGES, 1):
        press(window, str(number), CTRL)
        pause(0.05)
        assert [each for each, page in workspace.pages.items() if page.isVisible()] == [name]
        frame = workspace.stack.currentWidget()
        assert not frame.verticalScrollBar().isVisible(), name
        assert not frame.horizontalScrollBar().isVisible(), name
        assert window.isActiveWindow()  # no part flashed up as a window of its own
    assert workspace.pages["Label"].placeholder.is_empty
    assert window.size().toTuple() == (1280, 690)


def test_every_control_has_a_name_for_a_screen_reader_and_the_page_is_remembered(opened, project):
    workspace = opened(project)
    kinds = QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit
    for name in PAGES:
        page = workspace.show_page(name)
        for tabs in page.findChildren(QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
        controls = [each for kind in kinds for each in page.findChildren(kind)]
        own = [c for c in controls if not isinstance(c.parent(), kinds)]
        assert not [
            c for c in own if not c.accessibleName() and c.window() is workspace.window()
        ], name
    assert opened(project).sidebar.currentItem().text() == PAGES[-1]


def test_a_new_project_takes_a_dropped_file_and_asks_what_its_numbers_mean(window, tmp_path, bert):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(samples.CASES / "numeric_labels.csv")])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    creating = dialog(window)
    creating.name.setText("M&A")
    creating.folder.edit.setText(str(tmp_path))
    creating.model.box.setCurrentText(str(bert))
    creating.go.click()
    until(lambda: window.workspace)
    importing = dialog(window.workspace)
    until(lambda: importing.meanings)
    assert (importing.go.isEnabled(), "0, 1, 2" in importing.problem.text()) == (False, True)
    for typed, meaning in (("0", "negative"), ("1", "positive"), ("2", "neutral")):
        choose(importing.meanings[typed], meaning)
    until(importing.go.isEnabled)
    importing.go.click()
    session = window.workspace.session
    until(lambda: session.tally.labeled() == 3)
    assert sentences.get(session.project.database, sentence_id("Profit doubled")).value == 2
    window.workspace.notices.shown["general"][0].actions["Undo import"]()
    until(lambda: session.tally.sentences == 0)


def test_the_data_page_searches_sorts_and_corrects(window, opened, project):
    add(project, rows := samples.sentences(250))
    page = opened(project).show_page("Data")
    table = page.browser.table
    until(lambda: len(table.items) == 250)
    page.search.setText("slumped")
    until(lambda: len(table.items) == sum("slumped" in text for text, _ in rows))
    table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    until(lambda: table.items[0].text == max(text for text, _ in rows if "slumped" in text))
    press(window, "3")
    assert table.current.value == sentences.get(project.database, table.current.id).value == 2


def test_errors_are_filtered_by_cell_and_corrected_in_place_except_on_test(window, opened, trained):
    page = opened(trained).show_page("Errors")
    until(lambda: page.result)
    found = page.result.found
    sure = [found.outputs[place].max() for place in page.cases.items]
    assert sure == sorted(sure, reverse=True)
    cell = 1, int(found.predicted[next(p for p in page.cases.items if found.truth[p] == 1)])
    page.matrix.cells[cell].click()
    listed = len(page.cases.items)
    assert page.matrix.cells[cell].text() == str(listed)
    wrong = found.sentences[page.cases.current]
    until(lambda: page.inspector.words.plain == wrong.text)
    press(window, str(cell[1] + 1))
    assert (sentences.get(trained.database, wrong.id).value, len(page.cases.items)) == (
        cell[1],
        listed - 1,
    )

    choose(page.origin, "test")
    until(lambda: page.result.found.origin == "test")
    before = trained.database.tick()
    press(window, "123")
    assert (len(page.cases.items) > 0, trained.database.tick()) == (True, before)


def test_the_model_page_tries_typed_text_and_activates_any_round(opened, trained):
    page = opened(trained).show_page("Model")
    assert (len(page.accuracy.bars), len(page.curve.chart.series)) == (6, 1)
    page.inspector.editor.setPlainText("Acme sales soared today.")
    until(lambda: len(page.inspector.prediction.layers.bars) == 6)
    assert page.inspector.prediction.layers.bars[0][2] == "positive"
    other = next(
        place for place, each in enumerate(page.rounds.items) if each != rounds.active(trained)
    )
    page.rounds.selectRow(other)
    wanted = page.rounds.current
    page.activate.click()
    until(lambda: rounds.active(trained) == wanted)


def test_files_are_scored_and_everything_exports(monkeypatch, opened, trained, tmp_path):
    workspace = opened(trained)
    page = workspace.show_page("Score")
    (tmp_path / "call.txt").write_text("Acme sales soared today. Birch profit slumped again.")
    page.score([Source(str(tmp_path / "call.txt"))])
    until(
        lambda: (
            page.reader.toPlainText().strip()
            == "Acme sales soared today. Birch profit slumped again."
        )
    )
    monkeypatch.setattr(choosing, "table_to_save", lambda *_: tmp_path / "scores.jsonl")
    page._save("sentence-scores")
    until((tmp_path / "scores.jsonl").exists)
    assert [row["label"] for row in samples.read_jsonl(tmp_path / "scores.jsonl")] == [
        "positive",
        "negative",
    ]
    for kind, made in ((ExportLabelsDialog, "out.csv"), (ExportModelDialog, "out/config.json")):
        for is_repeat in (False, True):
            asking = kind(workspace, workspace.session)
            asking.name.setText("out")
            asking.folder.edit.setText(str(tmp_path))
            asking.go.click()
            assert ("already exists" in asking.problem.text()) == is_repeat
            until((tmp_path / made).exists)


def test_a_tie_is_decided_on_the_team_page(window, opened, project):
    add(
        project,
        [("A rose", "positive", "one"), ("A rose", "neutral", "two")],
        header=("text", "label", "annotator"),
    )
    page = opened(project).show_page("Team")
    until(lambda: page.figures["items"].text() == "1")
    page.tabs.setCurrentIndex(1)
    until(lambda: page.ties.table.current)
    press(window, "3")
    decided = sentences.get(project.database, sentence_id("A rose"))
    assert (decided.value, decided.votes, decided.decided) == (2, 2, True)
    until(lambda: page.ties.placeholder.is_empty)


def test_the_window_notices_labels_and_rounds_from_the_command_line(opened, project, finlabel):
    add(project, [*samples.sentences(30), ("A rose", "")])
    session = opened(project).session
    Labeler(project, "other").label(sentence_id("A rose"), 2)
    assert finlabel("train", project.folder).code == 0
    until(lambda: session.active_round and session.tally.labeled() == 31)


def test_a_damaged_project_is_explained_and_restored_from_the_window(window, project):
    add(project, samples.sentences(20))
    backups.back_up(project)
    project.close()
    project.database.path.write_bytes(b"junk" * 999)
    window.open_project(project.folder)
    explanation = dialog(window)
    assert "damaged" in explanation.text()
    next(each for each in explanation.buttons() if "Restore" in each.text()).click()
    pause(0.05)
    dialog(window).go.click()
    assert until(lambda: window.workspace).session.tally.labeled() == 20


def test_the_demo_says_where_it_came_from_and_has_enough_for_every_page(window, bert, monkeypatch):
    monkeypatch.setattr(demo, "open_at", partial(demo.open_at, model=str(bert)))
    window.welcome.demo.click()
    workspace = until(lambda: window.workspace)
    tally = workspace.session.tally
    assert "language model" in notices(workspace)
    assert tally.labeled("validation") >= 50
    assert tally.sentences - 50 > tally.labeled() > tally.ties > 0


def test_an_unexpected_error_gives_a_dialog_and_labelling_goes_on(window, opened, project):
    add(project, [("A rose", "")])
    opened(project)
    app.apologize(window, ZeroDivisionError("oops"), None)
    box = window.findChild(QMessageBox)
    assert "oops" in box.detailedText()
    box.close()
    activate(window)
    press(window, "3")
    assert sentences.tally(project.database).labeled() == 1


def test_a_study_runs_plots_and_applies_from_its_page(opened, trained, tmp_path):
    page = opened(trained).show_page("Studies")
    until(page.start.isEnabled)
    page.start.click()
    until(lambda: len(page.plot.chart.series) == 4 and page.apply.isVisible())
    page.plot.save(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    best = page.run.best.name
    page.apply.click()
    assert page.session.project.settings.recipe.slanted == (best != "No strategy")


def test_visiting_the_team_settings_changes_none_of_them(opened, project):
    project.share(overlap={"percent": 20, "readers": 4})
    page = opened(project).show_page("Team")
    page.tabs.setCurrentIndex(2)
    page.percent.setFocus()
    pause(0.05)
    page.percent.editingFinished.emit()
    project.reload()
    assert (project.overlap.percent, project.overlap.readers, project.settings.person) == (
        20,
        4,
        "me",
    )


def test_the_menu_changes_theme_and_text_size_and_the_window_paints_again(window, opened, project):
    sidebar = opened(project).sidebar
    width = sidebar.width()
    for action in window.findChildren(QAction):
        if action.text() in ("Dark", "Larger text"):
            action.trigger()
            until(window.updatesEnabled)
    assert window.grab().toImage().pixelColor(3, 300).name() == theme.DARK.window
    assert sidebar.width() > width
