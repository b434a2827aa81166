"""The six studies of the FinBERT paper (Araci 2019), each as a list of steps."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from annotator.core.learning import leaks, models, simulation
from annotator.core.project import Project
from annotator.core.studies import adapting, jobs
from annotator.core.studies.jobs import Outcome, Trial
from annotator.worker.runner import Runner
from model_core.lexicon import Lexicon
from model_core.recipe import Recipe
from model_core.strategies import DEFAULT_STRATEGY

_MAX_SIMULATED, _ROUNDS_SIMULATED = 500, 14


@dataclass(frozen=True)
class Setting:
    project: Project
    trial: Trial  # the project's own labels, base and recipe
    recipe: Recipe  # the same, with its automatic choices made
    depth: int
    words: Lexicon | None


@dataclass(frozen=True)
class StudyStep:
    """The unit that is saved, and so what a cancelled study resumes from."""

    name: str
    work: Callable[[Runner], list[Outcome]]
    effort: float  # sentences through one learning layer
    recipe: dict[str, Any] = field(default_factory=dict)  # what applying it would change
    strategy: str | None = None


@dataclass(frozen=True)
class Study:
    title: str
    question: str
    x_title: str
    steps: Callable[[Setting], list[StudyStep]]


def _tuning(
    setting: Setting, name: str, *, with_curve: bool = False, x: float | None = None, **changes: Any
) -> StudyStep:
    recipe = replace(setting.recipe, **changes)
    trial = replace(setting.trial, name=name, recipe=recipe)
    job = partial(jobs.fine_tune, trial, with_curve=with_curve)
    effort = len(trial.examples) * (
        recipe.epochs * recipe.layers * recipe.tokens_kept + setting.depth / 4
    )
    effort += len(trial.validation) * recipe.layers * (recipe.epochs if with_curve else 1) / 2
    return StudyStep(name, lambda run: [each._replace(x=x) for each in run(job)], effort, changes)


def _other(
    setting: Setting,
    name: str,
    experiment: Callable[..., list[Outcome]],
    effort: float,  # for each label
    x: float | None = None,
) -> StudyStep:
    def work(run: Runner) -> list[Outcome]:
        found = run(partial(experiment, replace(setting.trial, name=name)))
        return [each if x is None else each._replace(x=x) for each in found]

    return StudyStep(name, work, effort * len(setting.trial.examples))


def _forgetting(setting: Setting) -> list[StudyStep]:
    thawing = setting.recipe.thawing or Recipe.thawing
    decay = min(setting.recipe.layer_decay, Recipe.layer_decay)
    strategies = {
        "No strategy": (False, 0, 1),
        "Slanted rate": (True, 0, 1),
        "Plus gradual unfreezing": (True, thawing, 1),
        "Plus discriminative rates": (True, thawing, decay),
    }
    return [
        _tuning(setting, name, with_curve=True, slanted=slanted, thawing=share, layer_decay=rate)
        for name, (slanted, share, rate) in strategies.items()
    ]


def _layers(setting: Setting) -> list[StudyStep]:
    effort = setting.recipe.epochs * setting.recipe.layers + setting.depth / 2
    return [_other(setting, "Each layer", jobs.each_layer, effort)]


def _last_layers(setting: Setting) -> list[StudyStep]:
    counts = [count for count in (1, 2, 4, 6) if count < setting.depth] + [setting.depth]
    tuned = [_tuning(setting, f"Top {count}", x=count, layers=count) for count in counts]
    return [_other(setting, "Head only", jobs.head_only, setting.depth / 2, x=0), *tuned]


def _labels(setting: Setting) -> list[StudyStep]:
    """The loop replayed on the project's training labels, as if they had not been given yet."""
    project = setting.project
    pool, validation = (models.labeled(project, s) for s in ("train", "validation"))
    budget = min(len(pool) // 2, _MAX_SIMULATED)
    marks = [budget * part // 4 for part in (1, 2, 3)]
    base, recipe = str(setting.trial.base.base), project.settings.recipe
    plan = simulation.Simulation(
        pool, validation, budget, project.scheme, base, recipe=recipe, marks=marks
    )

    effort = _ROUNDS_SIMULATED * (8 * budget + min(len(pool), 3000) + len(validation))

    def step(name: str, strategy: str) -> StudyStep:
        def work(run: Runner) -> list[Outcome]:
            with closing(simulation.Replay(replace(plan, strategy=strategy))) as replay:
                return [Outcome(name, p.scores, None, p.labels) for p in replay.curve(run)]

        return StudyStep(name, work, effort, strategy=strategy)

    active = (
        DEFAULT_STRATEGY if project.settings.strategy == "random" else project.settings.strategy
    )
    return [step("Active", active), step("Random", "random")]


def _adaptation(setting: Setting) -> list[StudyStep]:
    plain = _tuning(setting, "As it is")

    def adapted(run: Runner) -> list[Outcome]:
        folder = adapting.adapt(setting.project, run).folder
        base = replace(setting.trial.base, base=folder)
        trial = replace(setting.trial, name="Further pre-trained", recipe=setting.recipe, base=base)
        found = run(partial(jobs.fine_tune, trial))
        return [each._replace(base=str(folder)) for each in found]

    size = min(setting.project.tally().sentences, leaks.MAX_ADAPTED)
    return [
        plain,
        StudyStep("Further pre-trained", adapted, plain.effort + 2 * size * setting.depth),
    ]


def _baselines(setting: Setting) -> list[StudyStep]:
    steps = []
    if setting.words:
        steps.append(_other(setting, "Word list", partial(jobs.word_list, words=setting.words), 0))
    return [
        *steps,
        _other(setting, "Word counts", jobs.word_counts, 0),
        _other(setting, "BiLSTM, static embeddings", partial(jobs.bilstm, contextual=False), 6),
        _other(setting, "BiLSTM, contextual embeddings", partial(jobs.bilstm, contextual=True), 9),
        _other(setting, "Untouched base", jobs.untouched, setting.depth / 2),
        _tuning(setting, "Fine-tuned"),
    ]


STUDIES = {
    "forgetting": Study(
        "Forgetting", "Which of the three strategies against forgetting help?", "Epoch", _forgetting
    ),
    "layers": Study(
        "Which layer", "Which layer is the best one to classify from?", "Layer", _layers
    ),
    "last-layers": Study(
        "How many layers",
        "What does each further trained layer buy?",
        "Seconds of training",
        _last_layers,
    ),
    "labels": Study(
        "How many labels", "Does uncertainty sampling beat random order here?", "Labels", _labels
    ),
    "adaptation": Study(
        "Further pre-training", "Does reading your text first help?", "", _adaptation
    ),
    "baselines": Study("Baselines", "Would something simpler do as well?", "", _baselines),
}
