"""The Embeddings and Signals pages."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from annotator.core.embeddings import similar
from annotator.formats.sources import Source
from annotator.gui.dialogs import choosing
from annotator.store import annotations
from annotator.worker import downloads
from tests import samples
from tests.conftest import add
from tests.gui.driving import press, until
from tests.gui.test_labeling import notices
from tests.gui.test_pages import choose
from tests.markets import worlds

ROWS = samples.sentences(330)


@pytest.fixture
def searchable(project, bert):
    add(
        project,
        [*ROWS[:200], (ROWS[0][0].upper(), "negative" if ROWS[0][1] != "negative" else "positive")],
        "train.csv",
        split="train",
    )
    add(project, ROWS[200:260], "validation.csv", split="validation")
    add(project, [row[:1] for row in ROWS[260:]], "pool.csv", ("text",), split="train")
    similar.choose_encoder(project, str(bert))
    return project


def test_nothing_is_downloaded_until_it_is_asked_for(opened, project, monkeypatch):
    fetched = []
    monkeypatch.setattr(downloads, "fetch", lambda name, report: fetched.append(name))
    add(project, ROWS[:30])
    project.configure(encoder="nobody/encoder")
    search = opened(project).show_page("Embeddings").search
    until(lambda: not search.session.tasks.running)
    assert search.placeholder.action.text() == "Download the encoder"
    assert "nobody/encoder" not in fetched

    search.placeholder.action.click()
    until(lambda: "nobody/encoder" in fetched)


def test_search_neighbors_map_and_twins(window, opened, searchable):
    workspace = opened(searchable)
    page, label = workspace.show_page("Embeddings"), workspace.pages["Label"]
    wanted = next(text for text, _ in ROWS[300:] if text != label.candidate.sentence.text)
    page.search.query.setText(wanted)
    until(lambda: (found := page.search.browser.table.current) and found.text == wanted)
    page.search.queue.click()
    assert (label.isVisible(), label.candidate.sentence.text) == (True, wanted)

    label.side.tabs.setCurrentIndex(1)
    title, _ = label.side.similar.matches[0]
    until(title.isVisible)
    press(window, "b")
    assert not title.isVisible()
    shown = label.candidate.sentence.id
    press(window, "1")
    assert annotations.histories(searchable.database, [shown])[shown][-1].prediction_visible

    workspace.show_page("Embeddings").tabs.setCurrentIndex(1)
    until(lambda: not page.map.placeholder.is_empty)
    scatter = page.map.scatter
    QTest.mousePress(scatter, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
    QTest.mouseRelease(scatter, Qt.MouseButton.LeftButton, pos=scatter.rect().bottomRight())
    assert page.map.queue.text() == "Label these 69 next"
    choose(page.map.colors, "doubt")
    until(lambda: "less sure" in page.map.legend.text())
    page.map.queue.click()
    assert label.candidate.reason == "chosen on the map"

    errors = workspace.show_page("Errors")
    choose(errors.origin, "twins")
    until(lambda: errors.result and errors.result.found.origin == "twins")
    first, second = errors.result.found.sentences[:2]
    assert (first.text.lower(), second.text in errors.twin.text()) == (second.text.lower(), True)
    listed = len(errors.cases.items)
    press(window, str(int(second.value) + 1))
    assert len(errors.cases.items) == listed - 2


def test_tune_compare_and_export_an_encoder(opened, searchable, bert, tmp_path, monkeypatch):
    workspace = opened(searchable)
    page = workspace.show_page("Embeddings")
    page.tabs.setCurrentIndex(3)
    page.tune.base.box.setCurrentText(str(bert))
    page.tune.by_polarity.click()
    until(lambda: "Nearest-neighbour accuracy went from" in page.tune.summary.text(), 120)
    monkeypatch.setattr(choosing, "folder", lambda *_: tmp_path)
    page.tune._export()
    until((tmp_path / page.tune.kept.current.name / "modules.json").is_file)
    page.tabs.setCurrentIndex(2)
    page.compare.start.click()
    until(lambda: len(page.compare.results.items) == 2 * 6)
    page.compare.encoders.setCurrentRow(page.compare.encoders.count() - 1)
    page.compare._use()
    assert workspace.session.project.settings.encoder == str(page.tune.kept.current)


def test_signals_ask_about_dates_then_say_what_they_found(opened, make_project, tmp_path):
    project = make_project(model=str(samples.tiny_bert(tmp_path / "base", list(samples.VERBS))))
    workspace = opened(project)
    page = workspace.show_page("Signals")
    (vague := tmp_path / "ACME.csv").write_text("Date,Close\n01/02/2024,5\n01/03/2024,6\n")
    page.inputs.use_prices([str(vague)])
    until(lambda: "day-first or month-first" in notices(workspace))
    workspace.notices.shown["general"][0].actions["Day first"]()
    until(lambda: page.inputs.summary.text() == "1 ticker, 2024-02-01 to 2024-03-01")

    scored, prices = worlds.monthly(5, 0)
    page.inputs.use_prices([str(worlds.write_prices(tmp_path / "prices.csv", prices))])
    page.inputs.use_text([Source(str(worlds.write_news(tmp_path / "news.csv", *scored[:3])))])
    for tab in (page.selection, page.forecast):
        page.tabs.setCurrentWidget(tab.parent())
        page.forecast.nli = str(
            samples.tiny_bert(tmp_path / "nli", ["entailment", "contradiction"])
        )
        until(tab.start.isEnabled)
        tab.start.click()
        assert until(tab.headline.text) == "No edge found"
    assert (len(page.selection.months.items), len(page.forecast.lines.items)) == (47, 8)
