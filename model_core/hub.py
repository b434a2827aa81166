"""Finding a model's files, on disk or on the Hugging Face Hub. It needs no torch."""

import json
import os
import re
from hashlib import blake2b
from pathlib import Path
from typing import Any

from model_core.errors import UserError
from model_core.schemes import Scheme

DEFAULT_MODEL = "ProsusAI/finbert"
PLAIN_BERT = "google-bert/bert-base-uncased"
FALLBACK_MODEL = QUICK_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"
SEARCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
INSTRUCTION_MODEL = "google/flan-t5-base"
NLI_MODEL = "facebook/bart-large-mnli"

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SMALL_FILES = [
    "*.json",
    "vocab.txt",
    "merges.txt",
    "*.model",
    "*.jinja",
    "*.finlabel",
    "[0-9]_*/*",
]
_VOCABULARIES = (
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "sentencepiece.bpe.model",
    "spiece.model",
)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # in order of preference; one is enough
_SHARDS, _SHARD_LIST = "model-*-of-*.safetensors", "model.safetensors.index.json"
_LONGEST_WAIT = 600  # seconds, for the Hub's first answer

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # it would fetch a second copy


class Unavailable(UserError):
    """The model is not on this machine, and could not be downloaded."""


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not Path(name).exists()


def on_disk(name: str, revision: str | None = None) -> Path | None:
    """The folder that `name` is, or that it was downloaded to. Uses no network."""
    if not is_hub_name(name):
        if not Path(name).is_dir():
            raise UserError(f"There is no model folder {name}.")
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    found = (
        try_to_load_from_cache(name, file, revision=revision) for file in (*_WEIGHTS, _SHARD_LIST)
    )
    folders = (Path(path).parent for path in found if isinstance(path, str))
    return next(filter(_has_weights, folders), None)


def fetch(name: str, revision: str | None = None, bar: Any = None) -> Path:
    """`bar` is a tqdm class to show progress with."""
    if folder := on_disk(name, revision):
        return folder
    from huggingface_hub import constants, snapshot_download

    # A shell may ask for a wait of years, which the system's timers refuse at once.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    try:
        # The weights come last, so that their presence means that the rest is there.
        for files in (_SMALL_FILES, [_WEIGHTS[0], _SHARDS], _WEIGHTS[1]):
            found = snapshot_download(name, revision=revision, allow_patterns=files, tqdm_class=bar)
            folder = Path(str(found))
            if _has_weights(folder):
                return folder
    except Exception as error:  # refused, offline, misspelt or out of disk: each has its own type
        cause = str(error).strip().partition("\n")[0][:200]
        raise Unavailable(f"{name} could not be downloaded: {cause}") from error
    raise Unavailable(f"{name} has no PyTorch weights.")


def require_model_files(folder: Path) -> None:
    """transformers would load a folder with no vocabulary, and read every word as unknown."""
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder} is not a model folder: it has no config.json.")
    if not any((folder / name).is_file() for name in _VOCABULARIES):
        raise UserError(f"The model in {folder} has no vocabulary (vocab.txt or tokenizer.json).")


def revision_of(folder: Path) -> str | None:
    """The Hub commit that a downloaded folder holds."""
    return folder.name if folder.parent.name == "snapshots" else None


def architecture(folder: Path) -> str:
    return str(json.loads((folder / "config.json").read_bytes()).get("model_type", "bert"))


def outline(folder: Path, scheme: Scheme) -> tuple[int, bool]:
    """A model's depth, and whether it names the scheme's classes, from its configuration alone."""
    config = json.loads((folder / "config.json").read_bytes())
    names = list((config.get("id2label") or {}).values())
    return config.get("num_hidden_layers", config.get("n_layers", 12)), bool(scheme.order_of(names))


def fingerprint(folder: Path) -> str:
    """Tells one set of weights from another, from a few megabytes spread over them."""
    digest = blake2b(digest_size=8)
    for path in _weight_files(folder)[:1] or sorted(folder.glob("*.safetensors")):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, size // 1024 + 1):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()


def _has_weights(folder: Path) -> bool:
    """A large model comes in shards, each of which names their number."""
    shards = [path.stem for path in folder.glob(_SHARDS)]
    return bool(_weight_files(folder) or (shards and int(shards[0].split("-")[-1]) == len(shards)))


def _weight_files(folder: Path) -> list[Path]:
    return [folder / name for name in _WEIGHTS if (folder / name).is_file()]
