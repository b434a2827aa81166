"""What the Model page says of the model, and what it offers."""

from annotator.core.learning import quick_jobs, rounds, training
from model_core import hub
from tests import samples
from tests.conftest import add, run
from tests.core.test_loop import unlabeled
from tests.gui.driving import until


def test_it_gives_the_estimate_and_switches_the_base(opened, project, tmp_path, monkeypatch):
    roberta = str(samples.tiny_bert(tmp_path / "roberta", kind="roberta"))
    monkeypatch.setattr(hub, "QUICK_MODEL", roberta)
    monkeypatch.setattr(quick_jobs, "lead", lambda *_: 0.2)
    add(project, samples.sentences(60, 1), "labeled.csv", split="train")
    add(project, unlabeled(400))
    training.train_now(project, run)

    page = opened(project).show_page("Model")
    until(page.offer.isVisible)
    assert page.verdict.text().startswith("The model is about ")
    page.switch.click()
    until(lambda: len(rounds.every(project)) == 2)
    assert rounds.every(project)[-1].base.name == roberta
    until(page.offer.isHidden)
