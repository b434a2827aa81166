"""Which model speaks for a project, and getting its base onto this machine."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotator.core.learning import jobs, rounds
from annotator.core.learning.jobs import RankedBy
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.learning.rounds import BaseModel, Round
from annotator.core.project import Project, is_project, model_name
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.worker.runner import Runner
from model_core import hub, writing_systems
from model_core.errors import UserError
from model_core.examples import Examples
from model_core.predictions import Predictions
from model_core.texts import Split, Text

# Past these, a random sample stands for the set.
MAX_LABELS: dict[Split, int] = {"train": 50_000, "validation": 2_000, "test": 10_000}


@dataclass(frozen=True)
class ActiveModel:
    """The one named model that ranks and explains: the active round, or else the base."""

    spec: ModelSpec | None  # None while the base is not on this machine
    round: Round | None = None

    def title(self, by: RankedBy = "model") -> str:
        if by != "model":
            return {"words": "word counts", "variety": "no model yet"}[by]
        return f"round {self.round.number}" if self.round else "base model"

    @property
    def key(self) -> str:
        """Changes whenever the model does."""
        return self.round.id if self.round else str(self.spec.base) if self.spec else ""


def fetch_base(project: Project, run: Runner) -> None:
    """Download what is missing. The default may be stood in for; a named model never is."""
    try:
        run.fetch(project.settings.base)
    except hub.Unavailable:
        if project.settings.model or project.settings.stand_in or rounds.every(project):
            raise
        # Offline, BERT may be here from an earlier project.
        is_only_bert = hub.on_disk(hub.PLAIN_BERT) and not _is_fetched(hub.FALLBACK_MODEL, run)
        run.fetch(fallback := hub.PLAIN_BERT if is_only_bert else hub.FALLBACK_MODEL)
        project.configure(stand_in=True, fallback=fallback)
    if project.settings.stand_in:
        run.tell(stand_in_notice(project))
    if name := quick_encoder(project):
        _is_fetched(name, run)  # everything works without it


def quick_encoder(project: Project) -> str | None:
    """None where the quick learner is turned off. It cannot learn a score."""
    if not (project.settings.quick_learner and project.scheme.has_probabilities):
        return None
    if writing_systems.is_multilingual(project.settings.base) or project.has_other_script:
        return hub.MULTILINGUAL_MODEL
    return hub.QUICK_MODEL


def stand_in_notice(project: Project) -> str:
    return f"{hub.DEFAULT_MODEL} could not be downloaded, so {project.settings.base} stands in."


def _is_fetched(name: str, run: Runner) -> bool:
    with suppress(hub.Unavailable):
        return bool(run.fetch(name))
    return False


def retry_default(project: Project, run: Runner) -> None:
    run.fetch(hub.DEFAULT_MODEL)
    project.configure(model=None, stand_in=False)


def choose_base(project: Project, name: str | None) -> None:
    """For the rounds to come. Earlier rounds keep the base that they were trained from."""
    project.configure(model=name and model_name(name), stand_in=False)


def base(project: Project) -> ModelSpec | None:
    folder = hub.on_disk(project.settings.base)
    length = project.settings.recipe.max_length
    return ModelSpec(project.scheme, folder, project.cache, max_length=length) if folder else None


def required_base(project: Project) -> ModelSpec:
    if spec := base(project):
        return spec
    raise UserError(f"{project.settings.base} has not been downloaded yet.")


def describe_base(project: Project, spec: ModelSpec) -> BaseModel:
    revision, fingerprint = hub.revision_of(spec.base), hub.fingerprint(spec.base)
    return BaseModel(project.settings.base, revision, fingerprint, project.settings.stand_in)


def of_round(project: Project, chosen: Round) -> ModelSpec:
    name = chosen.base.name
    has_moved = not (hub.is_hub_name(name) or Path(name).is_dir())
    folder = (
        hub.on_disk(project.settings.base) if has_moved else hub.fetch(name, chosen.base.revision)
    )
    if folder is None or hub.fingerprint(folder) != chosen.base.fingerprint:
        if has_moved:
            raise UserError(
                f"Round {chosen.number} was trained from {name}, which is no longer there. Choose "
                "its new place as the base model, or retrain."
            )
        raise UserError(
            f"{name} has changed since round {chosen.number} was trained from it. "
            "Put the earlier files back, or retrain."
        )
    weights, recipe = chosen.folder(project) / rounds.WEIGHTS, chosen.recipe
    return ModelSpec(
        project.scheme, folder, project.cache, weights, recipe.layers, recipe.max_length
    )


def active_model(project: Project) -> ActiveModel:
    if chosen := rounds.active(project):
        return ActiveModel(of_round(project, chosen), chosen)
    return ActiveModel(base(project))


def required_active(project: Project) -> ModelSpec:
    """Never the base in place of an active round that has been damaged."""
    found = active_model(project)
    if project.settings.active_round and not found.round and (faults := rounds.faults(project)):
        raise UserError(f"{faults[-1]} Retrain, or make another round active.")
    return found.spec or required_base(project)


def fetch_active(project: Project, run: Runner) -> ModelSpec:
    """The active model. Until there is a round that is the base, which is downloaded if need be."""
    if not rounds.active(project):
        fetch_base(project, run)
    return required_active(project)


def by_name(name: str, run: Runner) -> ModelSpec:
    """A project's active model, or a checkpoint from a folder or the Hub."""
    if not is_project(Path(name)):
        return ModelSpec(None, run.fetch(model_name(name)))
    with closing(Project(Path(name))) as project:
        for fault in rounds.faults(project):
            run.tell(fault)
        return fetch_active(project, run)


def labeled(project: Project, split: Split) -> list[Sentence]:
    return sentences.labeled(project.database, split, MAX_LABELS[split])


def labels(project: Project, split: Split) -> list[rounds.Label]:
    return as_labels(labeled(project, split))


def as_labels(found: Iterable[Sentence]) -> list[rounds.Label]:
    return [
        rounds.Label(each.id, each.text, each.target, each.value, each.agreement)
        for each in found
        if each.value is not None
    ]


def as_examples(found: Iterable[Sentence]) -> Examples:
    return rounds.as_examples(as_labels(found))


def word_count_labels(project: Project, active_model: ActiveModel) -> Examples:
    """What word counts learn from. Once there is a round, they are not needed."""
    return rounds.as_examples([] if active_model.round else labels(project, "train"))


def predict_by_layer(
    project: Project, run: Runner, model: ActiveModel, texts: Sequence[Text]
) -> Predictions | None:
    labels = word_count_labels(project, model)
    return run(partial(jobs.predict_by_layer, project.scheme, model.spec, labels, texts))
