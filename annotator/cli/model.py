"""train, rounds, evaluate, errors, predict, export-model and simulate."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from annotator.cli import console
from annotator.cli.console import (
    Commands,
    Meter,
    Options,
    add_force,
    command,
    emit,
    notice,
    opened,
    positive,
    runner,
)
from annotator.cli.files import add_reading, choices_of, show_remarks
from annotator.cli.projects import add_scheme, as_lines, scheme_of
from annotator.core import evaluation, exporting, graphics, models, rounds, simulation, training
from annotator.core.importing import Source
from annotator.core.labeling import show_id
from annotator.core.project import Project, is_project, model_name
from annotator.core.scoring import Scoring
from annotator.worker.orders import ModelSpec, on_the_spot
from model_core import hub
from model_core.errors import UserError
from model_core.examples import require_variety
from model_core.metrics import FEWEST_TO_SCORE, TITLES
from model_core.progress import quietly
from model_core.schemes import SENTIMENT
from model_core.strategies import DEFAULT_STRATEGY, STRATEGIES


def add_commands(commands: Commands) -> None:
    command(commands, "train", train).add_argument("--seed", type=console.seed, default=0)
    command(commands, "rounds", rounds_).add_argument("--activate", type=int, metavar="N")
    command(commands, "evaluate", evaluate).add_argument(
        "--split", choices=["test", "validation"], default="test"
    )
    parser = command(commands, "errors", errors)
    parser.add_argument("--of", choices=get_args(evaluation.Origin), default="validation")
    parser.add_argument("-n", type=positive, default=20, help="how many")

    parser = command(commands, "predict", predict, project=False)
    parser.add_argument("model", metavar="PROJECT_OR_MODEL")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, help=".jsonl, .csv, .xlsx or .parquet")
    parser.add_argument(
        "--documents", type=Path, metavar="OUT", help="also write a score for each document"
    )
    parser.add_argument(
        "--fast", action="store_true", help="faster; about 1 label in 100 may differ"
    )
    add_reading(parser)
    add_force(parser)
    parser = command(commands, "export-model", export_model)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    add_force(parser)

    parser = command(commands, "simulate", simulate, project=False)
    parser.add_argument("file", metavar="FILE", help="the pool, with its true labels")
    parser.add_argument("--test", required=True, metavar="FILE")
    parser.add_argument("--budget", type=positive, required=True, metavar="N")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER")
    parser.add_argument("--strategy", choices=STRATEGIES, default=DEFAULT_STRATEGY)
    parser.add_argument("--seed", type=console.seed, default=0)
    parser.add_argument(
        "--at",
        type=positive,
        nargs="+",
        default=[50, 100, 250, 500, 1000],
        metavar="N",
        help="also retrain here",
    )
    add_scheme(parser)
    add_reading(parser)


def train(options: Options) -> None:
    """Train a round on the labels as they stand."""
    with opened(options) as project:
        require_variety((each.value for each in models.labels(project, "train")), project.scheme)
        console.fetch_base(project)
        if advice := graphics.advice(runner()):
            notice(advice)
        done = training.train(project, runner(), options.seed)
        emit(options, facts := _facts(done), as_lines(facts))


def rounds_(options: Options) -> None:
    """List the rounds, or make one active."""
    with opened(options) as project:
        if options.activate is not None:
            training.activate(project, runner(), rounds.numbered(project, options.activate))
        active = rounds.active(project)
        history = rounds.every(project)
        headline = project.scheme.headline
        lines = [
            f"{'*' if each == active else ' '}{each.number:>3}  {each.labels:>6,} labels  "
            + (f"{TITLES[headline]} {each.scores[headline]}" if each.scores else "too few to score")
            for each in history
        ]
        emit(
            options,
            [_facts(each) | {"active": each == active} for each in history],
            "\n".join(lines),
        )


def evaluate(options: Options) -> None:
    """Score the active round, and each of its layers, on held-out sentences."""
    with opened(options, with_model=True) as project:
        found = _evaluation(project, options.split)
        if len(found.truth) < FEWEST_TO_SCORE:
            notice(
                f"Only {len(found.truth)} {options.split} labels: too few for these scores to "
                "mean much."
            )
        for remark in filter(None, (found.omission, evaluation.caveat(project))):
            notice(remark)
        metric = project.scheme.layer_metric
        first = 1 if found.layers.shape[1] > 1 else 0  # a base's head with no probes has no layers
        facts: dict[str, Any] = {"model": found.model, "n": len(found.truth)}
        text = as_lines(facts | {TITLES[name]: str(score) for name, score in found.scores.items()})
        by_layer = dict(enumerate(found.layer_scores, 1)) if first else {}
        facts |= {name: score.value for name, score in found.scores.items()}
        facts["left_out"] = found.left_out
        facts["intervals"] = {name: [score.low, score.high] for name, score in found.scores.items()}
        facts["layers"] = [{"layer": layer, metric: score} for layer, score in by_layer.items()]
        emit(
            options,
            facts,
            f"{text}\n{'by layer':<20}" + " ".join(f"{s:.2f}" for s in by_layer.values()),
        )


def errors(options: Options) -> None:
    """List the model's most confident mistakes; with `--of out-of-fold`, likely wrong labels."""
    with opened(options, with_model=options.of not in ("offered", "twins")) as project:
        if options.of == "twins":
            hub.fetch(project.desk.search_encoder)
        found, label = _evaluation(project, options.of), project.scheme.label
        listed = [
            {
                "id": show_id(found.sentences[place].id),
                "label": label(found.truth[place]),
                "predicted": label(found.predicted[place]),
                "text": found.sentences[place].text,
            }
            for place in found.wrong
            if not project.reader.is_awaited(found.sentences[place])
        ][: options.n]
        emit(
            options,
            listed,
            "\n".join("{id}  {label}, not {predicted}?  {text}".format(**e) for e in listed),
        )


def predict(options: Options) -> None:
    """Score every sentence of some files, with a project's active model or a checkpoint."""
    if is_project(Path(options.model)):
        options.project = Path(options.model)
        with opened(options, with_model=True) as project:
            spec = models.required(project)
    else:
        spec = ModelSpec(None, hub.fetch(model_name(options.model)))
    chosen = [Source(file, choices_of(options)) for file in options.files]
    scoring = Scoring(spec, on_the_spot, chosen, fast=options.fast, report=Meter())
    scoring.write(options.out, options.documents, overwrite=options.force)
    show_remarks(scoring.remarks)
    documents = [
        {"document": d.name, "sentences": d.classes.total(), "score": d.score}
        for d in scoring.documents.values()
    ]
    count = sum(each.classes.total() for each in scoring.documents.values())
    emit(
        options,
        {"sentences": count, "documents": documents},
        f"Wrote {count:,} scores to {options.out}.",
    )


def export_model(options: Options) -> None:
    """Write the active round as a plain transformers folder, with a model card."""
    with opened(options) as project:
        exporting.export_model(project, runner(), options.folder, overwrite=options.force)
        emit(options, {"folder": str(options.folder)}, f"Wrote {options.folder}.")


def simulate(options: Options) -> None:
    """Replay the labelling loop against a labelled file, and print the learning curve."""
    scheme = scheme_of(options) or SENTIMENT
    pool, test = (
        simulation.read_labeled(Source(f, choices_of(options)), scheme)
        for f in (options.file, options.test)
    )
    plan = simulation.Simulation(
        pool,
        test,
        options.budget,
        scheme,
        options.model,
        options.strategy,
        seed=options.seed,
        marks=options.at,
    )
    with closing(simulation.Replay(plan)) as replay:
        console.fetch_base(replay.project)
        curve = []
        for labels, scores in replay.curve(on_the_spot(quietly)):
            curve.append(
                {"labels": labels} | {name: round(score.value, 4) for name, score in scores.items()}
            )
            notice("  ".join(f"{name} {value}" for name, value in curve[-1].items()))
        facts = {"model": replay.project.desk.base, "strategy": plan.strategy, "seed": plan.seed}
    emit(options, facts | {"curve": curve}, as_lines(facts | curve[-1]))


def _evaluation(project: Project, origin: evaluation.Origin) -> evaluation.Evaluation:
    if found := evaluation.evaluate(project, runner(), origin):
        return found
    if origin in ("test", "validation") and not rounds.active(project):
        raise UserError("There is no trained model yet. Label some sentences, then train.")
    if origin in ("test", "validation") and models.labeled(project, origin):
        raise UserError(
            f"The model, or its base, has learned from every {origin} sentence or a near-copy of "
            "it, so none can be scored."
        )
    raise UserError(f"There are too few {origin} labels yet. Label more sentences.")


def _facts(done: rounds.Round) -> dict[str, Any]:
    return {
        "round": done.number,
        "seconds": done.seconds,
        "trainable_layers": done.recipe.layers,
        "promoted": done.promoted,
        "labels": done.labels,
        "model": done.base.name,
        "hardware": done.hardware,
        "validation": {"n": done.validation_labels} | {k: v.value for k, v in done.scores.items()},
        "recipe": asdict(done.recipe),
    }
