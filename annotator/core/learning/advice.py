"""What the analyst should do next: label on, stop, or train from another base."""

from collections.abc import Sequence

from annotator.core.learning import models, quick
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.store.records import Tally
from model_core import hub, pacing
from model_core.estimation import ExpectedAccuracy
from model_core.metrics import MIN_TO_SCORE

_STOPPED = "More labels have stopped paying: review errors instead."
_ENOUGH_OF_A_CLASS = 20  # labels
_CLEAR_LEAD, _LABELS_TO_TELL = 0.06, 60


def when_to_stop(
    project: Project, history: Sequence[Round], tally: Tally, estimate: ExpectedAccuracy | None
) -> str:
    """By the estimate while there is one, and else by the rounds' validation scores."""
    if estimate:
        return _by_estimate(project, tally, estimate)
    scored = [each for each in history if each.scores]
    if not scored:
        return (
            f"Scores begin at {MIN_TO_SCORE} validation labels; you have "
            f"{tally.labeled('validation')}. They are mixed in as you label."
        )
    scores = [each.scores[project.scheme.headline].value for each in scored]
    slope = pacing.curve_slope([each.labels for each in scored], scores)
    if slope is None:
        return "Keep labelling: a trend needs four scored rounds."
    trend = f"{slope.gain * 100:+.1f} points (± {slope.error * 100:.1f})"
    verdict = _STOPPED if slope.has_stopped_paying else "More labels may still help."
    return f"Doubling the labels has lately given {trend}. {verdict}"


def rival_base(project: Project, base: ModelSpec, lead: float, labels: int) -> str | None:
    """The quick learner's encoder, if its `lead` is more than teaching can hand over."""
    rival = quick.encoder(project)
    if rival is None or lead < _CLEAR_LEAD or labels < _LABELS_TO_TELL:
        return None
    # Over a base of its own kind, it leads by its prompt and not by its weights.
    is_alike = hub.architecture(rival.base) == hub.architecture(base.base)
    return None if is_alike else models.quick_encoder(project)


def better_base(project: Project, history: Sequence[Round]) -> str | None:
    """As the last round found, unless the base has been changed since."""
    is_current = bool(history) and history[-1].base.name == project.settings.base
    return history[-1].better_base if is_current else None


def on_switching(name: str) -> str:
    return f"Your labels show that {name} would do better as the base model."


def _by_estimate(project: Project, tally: Tally, estimate: ExpectedAccuracy) -> str:
    if points := round(100 * estimate.gain):
        gain = f"{points} points" if points > 1 else "1 point"
        return f"Another {tally.labeled():,} labels should add about {gain}."
    # Accuracy can be high, and flat, while a rare class is still missed.
    count, rarest = min((tally.labels["train", value], value) for value in project.scheme.choices)
    if count < _ENOUGH_OF_A_CLASS:
        name = project.scheme.show(rarest)
        return f"Overall it has stopped improving, but it has learned “{name}” from only {count}."
    return _STOPPED
