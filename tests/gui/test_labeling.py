import psutil
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QTextDocument
from PySide6.QtWidgets import QApplication

from annotator.core.learning import rounds
from annotator.gui import keys, preflight
from annotator.store import annotations, sentences
from model_core import hub
from model_core.errors import UserError
from model_core.recipe import Recipe
from model_core.schemes import SCORE, SENTIMENT
from tests import samples
from tests.conftest import add
from tests.core.test_loop import unlabeled
from tests.gui.driving import pause, press, until

CTRL = Qt.KeyboardModifier.ControlModifier


def answer(window, page):
    press(window, str(SENTIMENT.classes.index(samples.truth(page.candidate.sentence.text)) + 1))


def notices(workspace):
    return " ".join(notice.text for notice, _ in workspace.notices.shown.values())


def test_rounds_start_finish_and_rerank_while_keys_are_pressed_and_all_survives_a_restart(
    window, opened, project
):
    add(project, unlabeled(400))
    workspace = opened(project, automatic=True)
    page, session, offered_by = workspace.pages["Label"], workspace.session, set()
    for _ in range(30):
        answer(window, page)
    on_screen = page.candidate
    until(lambda: session.rounds)
    assert page.candidate.sentence == on_screen.sentence  # never swapped
    while len(session.rounds) < 2 and page.candidate:
        answer(window, page)
        offered_by.add(page.candidate and page.candidate.model)
        pause(0.05)
    assert "round 1" in offered_by
    labeled = session.tally.labeled()

    window.close_project()
    window.open_project(project.folder)
    session = until(lambda: window.workspace).session
    assert (session.tally.labeled(), len(session.rounds) >= 2) == (labeled, True)
    stored = [
        each
        for split in ("train", "validation", "test")
        for each in sentences.labeled(project.database, split, 999)
    ]
    assert all(SENTIMENT.show(each.value) == samples.truth(each.text) for each in stored)


def test_agreement_skip_flag_note_and_undo_from_the_keyboard(window, opened, project):
    add(project, unlabeled(9))
    page = opened(project).pages["Label"]
    first = page.candidate.sentence.id
    press(window, "fn")
    press(window, "1 of 3")
    press(window, Qt.Key.Key_Return)
    assert sentences.tally(project.database).labeled() == 0
    press(window, "e3")
    saved = sentences.get(project.database, first)
    assert (saved.value, saved.agreement, saved.flagged, saved.note) == (2, 75, True, "1 of 3")
    second = page.candidate.sentence.id
    press(window, "s")
    assert (sentences.get(project.database, second).skips, page.card.agreement) == (1, None)
    for expected in (second, first):
        press(window, "z", CTRL)
        assert page.candidate.sentence.id == expected
    assert sentences.get(project.database, first).value is None
    press(window, "2")
    assert page.candidate.sentence.id == second


def test_a_held_key_gives_one_label(window, opened, project):
    add(project, unlabeled(9))
    page = opened(project).pages["Label"]
    for repeat in (False, True, True, True):
        QApplication.sendEvent(
            page,
            QKeyEvent(
                QEvent.Type.KeyPress, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", repeat
            ),
        )
    assert sentences.tally(project.database).labeled() == 1


def test_an_exact_score_can_be_typed(window, opened, make_project):
    add(project := make_project(scheme=SCORE), unlabeled(3))
    first = opened(project).pages["Label"].candidate.sentence.id
    press(window, "v-0.35")
    press(window, Qt.Key.Key_Return)
    assert sentences.get(project.database, first).value == -0.35


def test_a_key_can_be_rebound_but_not_to_one_in_use(window, opened, project):
    add(project, unlabeled(9))
    opened(project)
    with pytest.raises(UserError, match="Skip"):
        keys.rebind(SENTIMENT, {"class0": "S"})
    keys.rebind(SENTIMENT, {"class0": "J"})
    press(window, "1j")
    assert sentences.tally(project.database).labeled() == 1


def test_text_is_shown_as_typed(opened, project):
    add(
        project,
        [(text := "Agilent <A> fell on <b>M&A</b> &amp;  fees", "", "M&A")],
        header=("text", "label", "target"),
    )
    shown = QTextDocument()
    shown.setHtml(opened(project).pages["Label"].card.sentence.text())
    assert shown.toPlainText() == text


def test_predictions_are_hidden_when_blind_or_held_out_and_the_record_says_so(
    window, opened, project
):
    add(project, samples.sentences(60, 1) + unlabeled(100))
    workspace = opened(project)
    workspace.loop.retrain()
    until(lambda: workspace.session.rounds)
    page, seen = workspace.pages["Label"], set()
    answer(window, page)
    for step in range(40):
        if step == 20:
            press(window, "b")
            answer(window, page)
        candidate, showing = page.candidate, page.side.prediction.is_showing
        answer(window, page)
        (entry,) = annotations.histories(project.database, [candidate.sentence.id])[
            candidate.sentence.id
        ]
        seen.add(
            (candidate.sentence.split == "train", step >= 20, showing, entry.prediction_visible)
        )
    assert seen == {
        (True, False, True, True),
        (True, True, False, False),
        (False, False, False, False),
        (False, True, False, False),
    }


@pytest.fixture
def training(opened, project):
    """A workspace in the middle of a round that would go on for a long time."""
    add(project, samples.sentences(900, 1) + unlabeled(50))
    project.configure(recipe=Recipe(epochs=100))
    workspace = opened(project)
    workspace.loop.retrain()
    until(lambda: workspace.loop.losses)
    return workspace


def test_a_round_can_be_paused_and_cancelled(training, project):
    training.loop.toggle_pause()
    pause(0.5)
    steps = len(training.loop.losses)
    pause(0.3)
    assert (len(training.loop.losses), "paused" in training.status.state.text()) == (steps, True)
    training.loop.cancel()
    until(lambda: training.loop.step != "train")
    assert not rounds.every(project)


def test_a_killed_worker_gives_a_message_and_labelling_goes_on(window, training, project):
    psutil.Process(training.session.model_worker.pid).kill()
    until(lambda: "labels are safe" in notices(training))
    before = sentences.tally(project.database).labeled()
    press(window, "2")
    assert sentences.tally(project.database).labeled() == before + 1


def test_quitting_in_a_round_stops_the_worker_and_loses_nothing(window, training, project):
    press(window, "2")
    labeled, worker = training.session.tally.labeled(), training.session.model_worker.pid
    window.close()
    assert (psutil.pid_exists(worker), rounds.every(project)) == (False, [])
    assert sentences.tally(project.database).labeled() == labeled


def test_without_a_model_word_counts_stand_in(window, opened, make_project):
    add(
        project := make_project(model="nobody/no-such-model"),
        samples.sentences(30, 1) + unlabeled(60),
        split="train",
    )
    workspace = opened(project, automatic=True)
    until(
        lambda: (
            "could not be downloaded" in notices(workspace)
            and workspace.session.queue.ranking.picks
        )
    )
    press(window, "2")
    assert workspace.pages["Label"].candidate.model == "word counts"


def test_retrain_says_what_is_missing(opened, project):
    add(project, [(f"Plain fact {letter}", "neutral") for letter in "abcdefghij"], split="train")
    (workspace := opened(project)).status.retrain.click()
    assert "negative or positive" in notices(workspace)


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setattr(preflight.sys, "platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(preflight, "_loads", lambda name: "cursor" not in name)
    assert "apt install libxcb-cursor0\n" in preflight.advice()


def test_the_quick_learner_follows_the_keys_and_says_how_good_the_model_is(
    window, opened, project, bert, monkeypatch
):
    monkeypatch.setattr(hub, "QUICK_MODEL", str(bert))
    add(project, samples.sentences(40, 1), "labeled.csv", split="train")
    add(project, [(text, "") for text, _ in samples.sentences(200)], split="train")
    workspace = opened(project)
    session = workspace.session
    until(lambda: session.queue.ranking.labels == 40, 60)
    assert workspace.status.score.text().startswith("The model is about ")
    press(window, "1")
    until(lambda: session.queue.ranking.labels == 41)
    assert workspace.pages["Label"].candidate.reason.startswith("close call")

    picks, settings = session.queue.ranking.picks, workspace.show_page("Model").settings
    settings.prompt.setText("Orders <mask> again.")
    settings.prompt.editingFinished.emit()
    until(lambda: session.queue.ranking.picks != picks)
    settings.quick.click()
    until(lambda: not workspace.status.score.text())
