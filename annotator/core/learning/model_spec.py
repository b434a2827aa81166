"""A model as a job is told of it, and as the job's process keeps it from one job to the next."""

import sqlite3
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

lazy import diskcache

from annotator.files import remove
from model_core.errors import UserError
from model_core.recipe import Recipe
from model_core.schemes import Scheme
lazy from model_core.neural import base, checkpoint, encoder, hardware
lazy from model_core.neural.encoder import Encoder, Store
lazy from model_core.neural.model import Model

_CACHE_BYTES = 2_000_000_000  # about 30,000 sentences


@dataclass(frozen=True)
class ModelSpec:
    """Its methods import torch, so only a job calls them."""

    scheme: Scheme | None  # None for a checkpoint that names its own classes
    base: Path
    cache: Path | None = None
    weights: Path | None = None  # None for the base with its own head: round 0
    thawed: int = 0
    max_length: int = Recipe.max_length

    def encoder(self) -> Encoder:
        encoder = _encoder(self.base)
        if self.cache:
            encoder.store = _store(self.cache / "features")
        return encoder

    def load(self) -> Model | None:
        """None for a base that has no head for the scheme."""
        if self.scheme is None:
            return _checkpoint(self.base)
        return _model(self.encoder(), self.scheme, self)

    def require(self) -> Model:
        if model := self.load():
            return model
        raise UserError("There is no trained model yet. Label some sentences, then train.")

    def probes_file(self) -> Path | None:
        """Where the probes of the base's own head are kept."""
        return self.cache and self.cache / f"round0-{_encoder(self.base).fingerprint}.safetensors"


@lru_cache(2)  # the base, and the quick learner's
def _encoder(folder: Path) -> Encoder:
    _model.cache_clear()
    return encoder.Encoder(base.Base(folder), hardware.best_hardware())


@lru_cache(1)
def _checkpoint(folder: Path) -> Model:
    return checkpoint.load(folder, hardware.best_hardware())


@lru_cache(1)
def _model(encoder: Encoder, scheme: Scheme, spec: ModelSpec) -> Model | None:
    weights = spec.weights or spec.probes_file()
    if weights and (spec.weights or weights.is_file()):
        return Model.load(encoder, scheme, weights, spec.thawed, spec.max_length)
    return Model.of_base(encoder, scheme, spec.max_length)


def _store(folder: Path) -> Store:
    """Opened anew for each job, since the folder may be deleted at any time."""
    try:
        return diskcache.Cache(folder, size_limit=_CACHE_BYTES)
    except sqlite3.DatabaseError:
        remove(folder)
        return diskcache.Cache(folder, size_limit=_CACHE_BYTES)
