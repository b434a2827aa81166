"""Fine-tuning: from the base weights and some labels to a model."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from model_core import metrics
from model_core.errors import UserError, is_out_of_memory
from model_core.examples import Examples, Lessons, require_variety
from model_core.neural.encoder import Encoder
from model_core.neural.layers import Top
from model_core.neural.model import Model, Trace
from model_core.neural.optimizer import Optimizer
from model_core.neural.packing import Packing
from model_core.progress import Progress, Report, quietly
from model_core.recipe import Recipe
from model_core.schemes import Scheme

_MIN_TOKENS = 6
_SORTED_TOGETHER = 4  # batches; more would save little padding and make batches less random


def resolve(
    recipe: Recipe, encoder: Encoder, scheme: Scheme, labels: int, lessons: Lessons | None = None
) -> Recipe:
    has_head = encoder.base.head_order(scheme) is not None
    depth, gpu = encoder.base.depth, encoder.hardware.is_gpu
    usual = recipe.resolved(scheme, labels, depth, gpu=gpu, has_head=has_head)
    if not lessons:
        return usual
    taught = recipe.for_lessons(fmean(len(each.text) for each in lessons.texts))
    return replace(taught, layers=min(max(taught.layers, usual.layers), depth))


def fine_tune(
    encoder: Encoder,
    scheme: Scheme,
    examples: Examples,
    recipe: Recipe = Recipe(),  # noqa: B008 (it is frozen)
    *,
    lessons: Lessons | None = None,
    seed: int = 0,
    report: Report = quietly,
    after_epoch: Callable[[int, Callable[[], Model]], None] = lambda epoch, model: None,
) -> Model:
    """`after_epoch` gets the epoch's number, from 1, and a way to copy the model as it then is.

    Every epoch has all the `examples`, and its own part of the `lessons`.
    """
    require_variety(examples.values, scheme)
    recipe = resolve(recipe, encoder, scheme, len(examples), lessons)
    generator = torch.Generator().manual_seed(seed)
    torch.manual_seed(seed)
    top = encoder.base.top(scheme, encoder.cut_for(recipe.layers))
    lessons = lessons or Lessons([], np.zeros((0, scheme.width)))
    tokens = encoder.base.tokenize([*examples.texts, *lessons.texts], recipe.max_length)
    encoder.remember(tokens, top.cut, report)

    device = encoder.hardware.device
    outputs = np.concatenate([scheme.targets(examples.values), lessons.outputs])
    shares = np.append(examples.weights(scheme, recipe), [lessons.weight] * len(lessons.texts))
    targets = torch.tensor(outputs, dtype=torch.float32, device=device)
    weights = torch.tensor(shares, dtype=torch.float32, device=device)
    lengths = torch.tensor([len(each.ids) for each in tokens])
    optimizer = Optimizer(top, recipe, encoder.hardware)

    def learn_from(batch: Tensor, parts: int, kept: float) -> float:
        total = 0.0
        for part in batch.chunk(parts):
            features = encoder.features([tokens[index] for index in part.tolist()], top.cut)
            states = [_thinned(each.states, kept, generator) for each in features]
            packing = Packing([len(each) for each in states], device)
            logits = optimizer.working(packing.join(states), packing)
            loss = (losses(logits, targets[part]) * weights[part]).sum() / len(batch)
            optimizer.backward(loss)
            total += loss.item()
        return total

    def as_it_is() -> Model:
        return Model(encoder, scheme, _storable(top, recipe.layers), recipe.max_length)

    labeled, taught = torch.arange(len(tokens)).tensor_split([len(examples)])
    epochs = [torch.cat([labeled, part]) for part in taught.tensor_split(recipe.epochs)]
    steps = sum(math.ceil(len(each) / recipe.batch_size) for each in epochs)
    step, parts = 0, 1
    for epoch, members in enumerate(epochs, 1):
        for batch in random_batches(lengths[members], recipe.batch_size, generator):
            done = (step + 0.5) / steps
            while True:
                optimizer.prepare(done)
                try:
                    loss = learn_from(members[batch], parts, recipe.kept(done))
                    break
                except (RuntimeError, MemoryError) as error:
                    if parts >= len(batch) or not is_out_of_memory(error):
                        raise
                    parts *= 2  # the same step, in smaller parts
                    encoder.hardware.release()
            if not math.isfinite(loss):
                raise UserError(
                    "Training diverged. Lower the learning rate, or set it to automatic."
                )
            optimizer.step()
            step += 1
            report(Progress("Training", step, steps, loss, recipe.thawed(done)))
        after_epoch(epoch, as_it_is)
        encoder.hardware.release()
    optimizer.release()
    return as_it_is()


def fine_tune_and_validate(
    encoder: Encoder,
    scheme: Scheme,
    examples: Examples,
    validation: Examples,
    recipe: Recipe,
    *,
    lessons: Lessons | None = None,
    seed: int = 0,
    report: Report = quietly,
) -> tuple[Model, int, Trace | None]:
    """The calibrated model, its epoch, and its trace on the validation set if that can be scored.

    The epoch is the last, unless halfway was clearly better.
    """
    recipe = resolve(recipe, encoder, scheme, len(examples), lessons)
    can_score = len(validation) >= metrics.MIN_TO_SCORE
    candidates: dict[int, Model] = {}

    def keep_halfway(epoch: int, model: Callable[[], Model]) -> None:
        if can_score and recipe.epochs > 3 and epoch == math.ceil(recipe.epochs / 2):
            candidates[epoch] = model()

    model = fine_tune(
        encoder,
        scheme,
        examples,
        recipe,
        lessons=lessons,
        seed=seed,
        report=report,
        after_epoch=keep_halfway,
    )
    if not can_score:
        return model, recipe.epochs, None
    chosen, trace = recipe.epochs, model.trace(validation.texts, report)
    for epoch, earlier in candidates.items():
        its_trace = earlier.trace(validation.texts, report)
        last, halfway = (scheme.values(each.logits.numpy()) for each in (trace, its_trace))
        if metrics.is_clearly_worse(scheme, validation.values, last, halfway):
            model, chosen, trace = earlier, epoch, its_trace
    if scheme.has_probabilities:
        temperature = best_temperature(
            trace.logits, torch.tensor(scheme.targets(validation.values))
        )
        model.apply_temperature(temperature)
        trace = trace._replace(logits=trace.logits / temperature)
    return model, chosen, trace


def losses(logits: Tensor, targets: Tensor) -> Tensor:
    """[n]: squared error for a score, cross-entropy for classes."""
    if logits.shape[1] == 1:
        return (logits - targets).square()[:, 0]
    return functional.cross_entropy(logits, targets, reduction="none")


def best_temperature(logits: Tensor, targets: Tensor) -> float:
    """Temperature scaling (Guo et al. 2017), by a search that cannot run away on a perfect
    score."""
    candidates: list[float] = torch.logspace(-1, 3, 81, base=2).tolist()
    return min(candidates, key=lambda each: losses(logits / each, targets.float()).mean().item())


def random_batches(lengths: Tensor, size: int, generator: torch.Generator) -> Sequence[Tensor]:
    """Equally large random batches, each of sentences of somewhat like length."""
    shuffled = torch.randperm(len(lengths), generator=generator)
    order = torch.cat(
        [run[lengths[run].argsort()] for run in shuffled.split(size * _SORTED_TOGETHER)]
    )
    batches = order.tensor_split(math.ceil(len(order) / size))
    return [batches[index] for index in torch.randperm(len(batches), generator=generator)]


def _thinned(states: Tensor, share: float, generator: torch.Generator) -> Tensor:
    """The first token and a random share of the others.

    At the cut every token has already read its neighbours, so little is lost: the step is cheaper,
    and the noise regularises as dropout would (compare PatchDropout, Liu et al. 2023).
    """
    kept = max(_MIN_TOKENS, round(len(states) * share))
    if kept >= len(states) - 1:
        return states
    others = 1 + torch.randperm(len(states) - 1, generator=generator)[:kept]
    return torch.cat([states[:1], states[others]])


def _storable(top: Top, thawed: int) -> Top:
    """A copy whose trained layers survive being stored in half precision, bit for bit."""
    stored = copy.deepcopy(top).cpu()
    for layer in stored.layers[-thawed:]:
        layer.half().float()
    return stored
