import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from annotator.core.labeling import bundles
from annotator.core.labeling.labeler import Labeler
from annotator.store import sentences
from model_core.texts import sentence_id
from tests.conftest import add, held
from tests.gui.driving import press, until
from tests.gui.test_pages import choose, dialog

ROSE = sentence_id("A rose")


def test_the_data_page_hides_colleagues_votes_until_one_has_labelled(window, opened, project):
    add(project, [("A rose", ""), ("B fell", "")], split="train")
    project.share(overlap={"percent": 100, "readers": 3})
    Labeler(project, "colleague").label(ROSE, 2, 100)
    Labeler(project).label(sentence_id("B fell"), 1)
    page = opened(project).show_page("Data")
    table, record = page.browser.table, page.browser.record
    until(lambda: record.sentence)
    assert [table.model().index(0, n).data() for n in (1, 2, 3)] == ["(your turn)", "", ""]
    assert "positive" not in record.verdict.text() + record.history.text()
    choose(page.state, "labeled")
    until(lambda: [each.text for each in table.items] == ["B fell"])
    choose(page.state, None)
    table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    until(lambda: [each.text for each in table.items] == ["B fell", "A rose"])
    table.selectRow(1)
    press(window, "1")
    found = sentences.get(project.database, ROSE)
    assert (found.votes, found.decided) == (2, False)
    assert "colleague: positive" in record.history.text()


def test_a_correction_keeps_the_agreement_level_unless_another_is_chosen(window, opened, project):
    add(project, [("A rose", "neutral", 75)], header=("text", "label", "agreement"))
    record = opened(project).show_page("Data").browser.record
    until(lambda: record.sentence)
    press(window, "3")
    assert (held(project), held(project, "agreement")) == ({"A rose": 2}, {"A rose": 75})
    Labeler(project).correct(record.sentence, 0)  # as the Errors page does
    assert held(project, "agreement") == {"A rose": 75}
    choose(record.agreement, None)
    assert held(project, "agreement") == {"A rose": None}


@pytest.mark.parametrize(("answer", "votes"), [("same", 1), ("other", 2)])
def test_a_new_name_is_the_same_person_or_another_as_the_user_says(
    window, opened, project, answer, votes
):
    add(project, [("A rose", "")])
    Labeler(project).label(ROSE, 2)
    page = (workspace := opened(project)).show_page("Team")
    page.tabs.setCurrentIndex(2)
    next(each for each in page.findChildren(QPushButton) if each.text() == "Change…").click()
    asking = dialog(window)
    asking.name.setText("New name")
    getattr(asking, answer).click()
    asking.go.click()
    until(lambda: page.name.text() == "New name")
    workspace.session.act(lambda who: who.label(ROSE, 2))
    assert held(project, "votes") == {"A rose": votes}


def test_dropping_another_projects_bundle_asks_about_its_guidelines(
    window, opened, project, make_project, tmp_path
):
    add(other := make_project("other"), [("A rose", "positive")])
    other.revise_guidelines("Theirs.")
    bundles.hand_back(other, tmp_path / "other.finlabel")
    session = opened(project).session
    window.open_files([str(tmp_path / "other.finlabel")])
    asking = dialog(window)
    assert held(project) == {}
    asking.go.click()
    until(lambda: session.tally.labeled() == 1)
    assert session.project.guideline == project.guideline
