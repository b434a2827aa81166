"""The window on a server: it never waits for the link, and calls nothing saved too soon."""

import shutil
import threading
from contextlib import closing

import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QTabWidget
from sqlalchemy import event

from annotator.core.embeddings import similar
from annotator.core.learning import training
from annotator.core.project import Project
from annotator.gui.workspace import PAGES
from annotator.store import annotations, sentences
from tests import postgres, samples
from tests.conftest import add, held, run
from tests.core.test_loop import unlabeled
from tests.gui.driving import pause, press, until
from tests.gui.test_labeling import CTRL, notices
from tests.gui.test_pages import dialog
from tests.links import Link


@pytest.fixture
def link(server):
    with closing(Link(server.port)) as made:
        yield made


@pytest.fixture
def desks(make_project, server, link):
    """One behind the link, and a colleague's beside the server."""
    url = server.new_database()
    return make_project("far", server=link.to(url)), make_project("near", server=url)


def test_no_page_or_dialog_uses_the_database_on_the_windows_thread(
    window, make_project, server, bert
):
    project = make_project(server=server.new_database())
    add(project, samples.sentences(600) + unlabeled(60, 1))
    training.train(project, run)
    similar.choose_encoder(project, str(bert))
    project.configure(automatic_rounds=False)
    threads = set()

    def note_thread(*_):
        threads.add(threading.current_thread())

    event.listen(project.database.engine, "checkout", note_thread)
    workspace = window.adopt(project)
    label, session = workspace.pages["Label"], workspace.session
    first = until(lambda: label.candidate).sentence.id
    press(window, "f1s")
    for _ in range(2):
        press(window, "z", CTRL)
    until(lambda: label.candidate.sentence.id == first)
    for name in PAGES:
        page = workspace.show_page(name)
        for tabs in page.findChildren(QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                pause(0.05)
    record = workspace.show_page("Data").browser.record
    until(lambda: record.history.text())
    press(window, "2")
    until(lambda: "me: neutral" in record.history.text())
    errors = workspace.show_page("Errors")
    until(lambda: errors.result)
    session.picked.emit([first], "chosen", 1)
    for title in ("Guidelines…", "Undo an import…", "Export labels…", "Export model…"):
        next(each for each in window.findChildren(QAction) if each.text() == title).trigger()
        if title == "Guidelines…":
            dialog(window).editor.setPlainText("Be strict.")
            dialog(window).go.click()
            until(lambda: project.guideline.text == "Be strict.")
        for each in window.findChildren(QDialog):
            each.close()
    workspace.pages["Team"].required.click()
    until(lambda: project.requires_agreement)
    window.close_project()
    assert threads
    assert threading.main_thread() not in threads


def test_labelling_goes_on_while_the_link_stalls_and_survives_a_kill(
    window, opened, desks, link, tmp_path
):
    far, near = desks
    add(near, unlabeled(40))
    workspace = opened(far)
    page, given = workspace.pages["Label"], {}
    until(lambda: page.candidate)
    link.flowing.clear()
    for key in "1231":
        given[page.candidate.sentence.text] = int(key) - 1
        press(window, key)
    assert (len(given), page.card.saved.text()) == (4, "Saving…")
    workspace.session.saver._slow.start(0)
    until(lambda: "Waiting for the server to save 4 changes" in notices(workspace))
    assert sentences.tally(near.database).labeled() == 0

    # What a kill would leave on the disk, opened once the link is back.
    shutil.copytree(far.outbox.folder, near.outbox.folder)
    Project(near.folder, postgres.PASSWORD).close()
    assert {text: value for text, value in held(near).items() if value is not None} == given

    link.flowing.set()
    until(lambda: page.card.saved.text().startswith("Saved as negative"))
    until(lambda: workspace.session.tally.labeled() == 4)
    assert ("Waiting" in notices(workspace), far.outbox.waiting()) == (False, [])
    assert (
        sum(len(h) for page in annotations.every_history(near.database) for h in page.values()) == 4
    )


def test_a_whole_pool_is_offered_once_each_however_fast_the_keys(window, opened, desks, link):
    far, near = desks
    add(near, unlabeled(30))
    page, offered = opened(far).pages["Label"], []
    link.round_trip = 0.004
    while (
        until(lambda: page.candidate or "Nothing is left" in page.placeholder.title.text())
        is not True
    ):
        offered.append(page.candidate.sentence.id)
        press(window, "2")
    until(lambda: sentences.tally(near.database).labeled() == 30)
    assert len(offered) == len(set(offered)) == 30


def test_undo_takes_back_the_label_before_it_though_that_was_still_on_its_way(
    window, opened, desks, link
):
    far, near = desks
    add(near, unlabeled(9))
    page = opened(far).pages["Label"]
    first = until(lambda: page.candidate).sentence
    link.flowing.clear()
    press(window, "1")
    second = page.candidate.sentence
    press(window, "3")
    press(window, "z", CTRL)
    press(window, "2")  # meant for a sentence that is not on screen yet
    link.flowing.set()
    until(lambda: page.candidate.sentence.id == second.id)
    assert {text: value for text, value in held(near).items() if value is not None} == {
        first.text: 0
    }
