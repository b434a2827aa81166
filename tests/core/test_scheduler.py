"""When the background work happens, in the window and in a simulation."""

import math
from contextlib import closing

import pytest

from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import ranking, rounds, simulation
from annotator.core.learning.scheduler import Scheduler
from annotator.formats.sources import Source
from model_core.errors import UserError
from model_core.schemes import SENTIMENT
from tests import samples
from tests.conftest import QUICK, add, run
from tests.core.test_loop import label_from_truth, unlabeled


class Laptop:
    def __init__(self, project):
        self.project, self.now, self.on_battery = project, math.inf, False
        self.scheduler = Scheduler(project, 0, lambda: self.now, lambda: self.on_battery)

    def label(self, count):
        for _ in label_from_truth(self.project, count):
            self.scheduler.note_act()

    def step(self):
        queue = LabelQueue(self.project, None, ranking.load(self.project))
        return self.scheduler.next_step(self.project.tally(), queue)

    def catch_up(self):
        steps = []
        while step := self.step():
            self.scheduler.run(step, run)
            steps.append(step)
        return steps


@pytest.fixture
def laptop(project):
    add(project, unlabeled(300), split="train")
    return Laptop(project)


def test_the_first_round_falls_due_at_twenty_labels_unless_paused(laptop):
    assert laptop.catch_up() == ["rank"]
    laptop.label(19)
    assert (laptop.catch_up(), laptop.scheduler.due.labels_to_go) == (["rank"], 1)
    laptop.label(1)
    assert laptop.step() == "train"
    laptop.project.configure(automatic_rounds=False)
    assert laptop.step() is None
    laptop.scheduler.request_round(laptop.project.tally())
    assert laptop.catch_up() == ["train"]


@pytest.mark.parametrize(("on_battery", "labels", "rests"), [(False, 20, 1), (True, 40, 4)])
def test_on_battery_a_round_needs_twice_the_labels_and_four_times_the_rest(
    laptop, on_battery, labels, rests
):
    laptop.on_battery = on_battery
    laptop.label(20)
    assert laptop.catch_up()[0] == "train"  # the first is never held back
    laptop.label(labels - 1)
    assert laptop.step() != "train"
    laptop.label(1)
    (last,) = rounds.every(laptop.project)
    rested_at = last.started_at + last.seconds * (1 + rests)
    laptop.now = rested_at - 0.001
    assert laptop.step() != "train"
    laptop.now = rested_at + 0.001
    assert laptop.step() == "train"


def test_the_pool_is_swept_only_on_mains_power(laptop, monkeypatch):
    monkeypatch.setattr(ranking.shortlist, "__defaults__", (100,))
    laptop.on_battery = True
    laptop.label(20)
    assert laptop.catch_up() == ["train"]
    laptop.on_battery = False
    assert laptop.catch_up() == ["sweep"]


def test_after_a_failure_nothing_runs_until_there_is_more_to_learn(laptop):
    laptop.label(20)
    laptop.scheduler.postpone_everything()
    laptop.label(19)
    assert laptop.step() is None
    laptop.label(1)
    assert laptop.step() == "train"


def test_a_round_cannot_be_requested_without_two_different_labels(laptop):
    with pytest.raises(UserError, match="no training labels"):
        laptop.scheduler.request_round(laptop.project.tally())
    assert laptop.step() == "rank"


@pytest.mark.parametrize("strategy", ["breaking-ties", "random"])
def test_a_simulation_trains_when_the_window_would(bert, tmp_path, strategy):
    path = samples.write_csv(tmp_path / "all.csv", samples.sentences(300))
    labeled = simulation.read_labeled(Source(str(path)), SENTIMENT)
    pool = [each._replace(split="train") for each in labeled[:250]]
    plan = simulation.Simulation(
        pool, labeled[250:], 75, model=str(bert), strategy=strategy, recipe=QUICK, marks=[50]
    )
    with closing(simulation.Replay(plan)) as replay:
        list(replay.curve(run))
        assert [each.labels for each in rounds.every(replay.project)] == [20, 40, 50, 70, 75]
