"""The models that this process has loaded, kept from one job to the next."""

import sqlite3
from functools import lru_cache
from pathlib import Path

import diskcache

from annotator.files import remove
from annotator.worker.orders import ModelSpec
from model_core.errors import UserError
from model_core.neural import checkpoint
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder, Store
from model_core.neural.hardware import best_hardware
from model_core.neural.model import Model

CACHE_BYTES = 2_000_000_000  # about 30,000 sentences


def encoder_of(spec: ModelSpec) -> Encoder:
    encoder = _encoder(spec.base)
    if spec.cache:
        encoder.store = _store(spec.cache / "features")
    return encoder


def model_of(spec: ModelSpec) -> Model | None:
    """None for a base that has no head for the scheme."""
    if spec.scheme is None:
        return _checkpoint(spec.base)
    return _model(encoder_of(spec), spec)


def required(spec: ModelSpec) -> Model:
    if model := model_of(spec):
        return model
    raise UserError("There is no trained model yet. Label some sentences, then train.")


def round_zero_file(spec: ModelSpec) -> Path | None:
    """Where the probes of the base's own head are kept."""
    return spec.cache and spec.cache / f"round0-{_encoder(spec.base).fingerprint}.safetensors"


@lru_cache(1)
def _encoder(folder: Path) -> Encoder:
    _model.cache_clear()
    return Encoder(Base(folder), best_hardware())


@lru_cache(1)
def _checkpoint(folder: Path) -> Model:
    return checkpoint.load(folder, best_hardware())


@lru_cache(1)
def _model(encoder: Encoder, spec: ModelSpec) -> Model | None:
    assert spec.scheme
    if weights := spec.weights or _if_present(round_zero_file(spec)):
        return Model.load(encoder, spec.scheme, weights, spec.thawed, spec.max_length)
    return Model.of_base(encoder, spec.scheme, spec.max_length)


def _if_present(path: Path | None) -> Path | None:
    return path if path and path.is_file() else None


def _store(folder: Path) -> Store:
    """Opened anew for each job, since the folder may be deleted at any time."""
    try:
        store: Store = diskcache.Cache(folder, size_limit=CACHE_BYTES)
    except sqlite3.DatabaseError:
        remove(folder)
        store = diskcache.Cache(folder, size_limit=CACHE_BYTES)
    return store
