"""Running a study a step at a time, keeping what is done, and acting on the result."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from hashlib import blake2b
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any

from annotator.core.learning import leaks, models, rounds
from annotator.core.project import Project, outputs, stored
from annotator.core.studies.jobs import Outcome, Trial
from annotator.core.studies.plans import STUDIES, Setting
from annotator.files import read_json, write_json
from annotator.formats import wordlists
from annotator.formats.charts import Chart, Series
from annotator.formats.writers import write_tables
from annotator.formats.writers.sheet import Sheet
from annotator.worker.runner import Runner
from model_core import hub
from model_core.errors import UserError
from model_core.examples import require_variety
from model_core.metrics import MIN_TO_SCORE, TITLES, Estimate

_SECONDS_PER_EFFORT = 0.003  # on a recent laptop, until a round has timed this one


class StudyRun:
    """One study on the labels as they stand now. Finished steps count until those change."""

    def __init__(self, project: Project, name: str, lexicon: Path | None = None) -> None:
        self.project, self.name, self.study = project, name, STUDIES[name]
        scheme = project.scheme
        labels = models.labels(project, "train")
        require_variety((each.value for each in labels), scheme)
        known = leaks.of_training(project, labels)
        validation = models.as_labels(
            leaks.fair(project, "validation", known, project.settings.base)
        )
        if len(validation) < MIN_TO_SCORE:
            raise UserError(
                f"A study needs {MIN_TO_SCORE} validation labels, and there are {len(validation)}."
            )
        base, recipe = models.required_base(project), project.settings.recipe
        words = wordlists.read(lexicon) if lexicon else None
        depth, has_head = hub.outline(base.base, scheme)
        trial = Trial(
            scheme, base, recipe, rounds.as_examples(labels), rounds.as_examples(validation)
        )
        gpu = any(not last.hardware.startswith("CPU") for last in rounds.every(project)[-1:])
        resolved = recipe.resolved(scheme, len(labels), depth, gpu=gpu, has_head=has_head)
        self.steps = self.study.steps(Setting(project, trial, resolved, depth, words))
        self.validation_labels = len(validation)
        self._path = project.folder / "studies" / f"{name}.json"
        strategy = project.settings.strategy
        given = labels, validation, hub.fingerprint(base.base), recipe, words, strategy
        self._key = blake2b(repr(given).encode(), digest_size=8).hexdigest()
        self.done: dict[str, list[Outcome]] = {}
        self.is_outdated = False  # what is done was done on other labels or settings
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = read_json(self._path)
            self.done = {
                step: [_parse(each) for each in found] for step, found in stored["steps"].items()
            }
            self.is_outdated = stored["key"] != self._key

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for found in self.done.values() for outcome in found]

    @property
    def seconds_left(self) -> float:
        pace = _SECONDS_PER_EFFORT
        for last in rounds.every(self.project)[-1:]:
            recipe = last.recipe
            effort = (
                last.labels * recipe.epochs * recipe.layers * recipe.tokens_kept
                + 1500 * recipe.layers
            )
            pace = last.seconds / effort
        return sum(
            3 + pace * step.effort
            for step in self.steps
            if self.is_outdated or step.name not in self.done
        )

    def finish(self, run: Runner) -> None:
        if self.is_outdated:
            self.done, self.is_outdated = {}, False
        waiting = [step for step in self.steps if step.name not in self.done]
        total, reached = sum(step.effort + 1 for step in waiting), 0.0
        for step in waiting:
            found = step.work(run.part(self.study.title, reached, step.effort + 1, total))
            self.done, reached = self.done | {step.name: found}, reached + step.effort + 1
            steps = {
                name: [_plain(each) for each in outcomes] for name, outcomes in self.done.items()
            }
            write_json(self._path, {"key": self._key, "steps": steps})

    @property
    def best(self) -> Outcome | None:
        """The winner of a finished study whose steps are settings that the project could take."""
        if not all(step.name in self.done for step in self.steps):
            return None
        has_base = any(each.base for each in self.outcomes)
        settable = [self.done[s.name] for s in self.steps if s.recipe or s.strategy or has_base]
        counts = Counter(each.x for each in self.outcomes)

        def merit(curve: list[Outcome]) -> float:
            """A learning curve is judged at the numbers of labels that the other has too."""
            shared = [each for each in curve if counts[each.x] > 1] or curve
            return fmean(each.scores[self.project.scheme.headline].value for each in shared)

        return max(settable, key=merit)[-1] if settable else None

    def apply(self) -> Outcome:
        if (best := self.best) is None:
            raise UserError("This study has no setting to apply.")
        step, settings = next(s for s in self.steps if s.name == best.name), self.project.settings
        recipe = replace(settings.recipe, **step.recipe)
        self.project.configure(recipe=recipe, strategy=step.strategy or settings.strategy)
        if best.base:
            models.choose_base(self.project, stored.located(self.project.folder, best.base))
        return best

    def table(self) -> Sheet:
        headline = self.project.scheme.headline
        rows: list[dict[str, Any]] = [
            {"name": each.name, "x": each.x, "seconds": each.seconds}
            | {metric: round(score.value, 4) for metric, score in each.scores.items()}
            | {
                "low": round(each.scores[headline].low, 4),
                "high": round(each.scores[headline].high, 4),
            }
            | {f"loss_{epoch}": round(loss, 4) for epoch, loss in enumerate(each.curve, 1)}
            for each in self.outcomes
        ]
        columns: dict[str, type] = {
            name: str if name == "name" else float for row in rows for name in row
        }
        return Sheet(columns, rows, self.project.scheme)

    def chart(self) -> Chart:
        headline, outcomes = self.project.scheme.headline, self.outcomes

        def line(points: Iterable[tuple[float, Outcome]], name: str = "") -> Series:
            x, scores = zip(*((x, each.scores[headline]) for x, each in points), strict=True)
            band = [score.low for score in scores], [score.high for score in scores]
            return Series(x, [score.value for score in scores], name, band)

        titles = self.study.x_title, f"Validation {TITLES[headline]}"
        if self.name == "forgetting":
            curves = [Series(range(1, len(o.curve) + 1), o.curve, o.name) for o in outcomes]
            epochs = [(x, str(x)) for x in curves[0].x]
            return Chart(self.study.x_title, "Validation loss", curves, epochs)
        if self.name == "labels":
            done = self.done.items()
            return Chart(*titles, [line(((o.x or 0, o) for o in of), name) for name, of in done])
        if self.name == "last-layers":
            timed = ((each.seconds or 0, each) for each in outcomes)
            return Chart(*titles, [line(sorted(timed, key=itemgetter(0)))])
        placed = list(enumerate(outcomes, 1))
        layers = [point for point in placed if point[1].x is not None]
        groups = [layers, *([point] for point in placed if point not in layers)]
        ticks = [(x, o.name.removeprefix("Layer ").replace(", ", "\n")) for x, o in placed]
        return Chart(*titles, [line(points) for points in groups if points], ticks)

    def export(self, path: Path, *, overwrite: bool = False) -> None:
        outputs.check([path], self.project)
        write_tables({path: self.table()}, overwrite=overwrite)


def _plain(outcome: Outcome) -> dict[str, Any]:
    return outcome._asdict() | {
        "scores": {name: asdict(score) for name, score in outcome.scores.items()}
    }


def _parse(values: dict[str, Any]) -> Outcome:
    return Outcome(**values)._replace(
        scores={name: Estimate(**score) for name, score in values["scores"].items()}
    )
