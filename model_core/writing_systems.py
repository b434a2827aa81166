"""Whether a model's vocabulary can read the script that some text is written in."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from model_core import hub

# English BERT has some 500 Chinese characters and no words in them; a model of a language has
# thousands of entries in its script.
_MIN_ENTRIES = 800
_NAMES = {"CJK": "Japanese or Chinese", "HANGUL": "Korean"}


def unreadable_script(model: str, texts: Iterable[str]) -> str | None:
    """The name of the script that most of the letters are in, if `model` cannot read it."""
    letters = Counter(_script(char) for text in texts for char in text if char.isalpha())
    if not letters or letters["LATIN"] >= letters.total() / 2 or is_multilingual(model):
        return None
    script = (letters - Counter(LATIN=letters["LATIN"])).most_common(1)[0][0]
    is_english = model in (hub.DEFAULT_MODEL, hub.FALLBACK_MODEL, hub.PLAIN_BERT)
    if not is_english:  # those are known to be, even if they are not here yet
        entries = {entry.lstrip("#▁") for entry in _vocabulary(model)} - {""}
        if not entries or sum(_script(entry[0]) == script for entry in entries) >= _MIN_ENTRIES:
            return None
    return _NAMES.get(script, script.title())


def is_multilingual(model: str) -> bool:
    return any(word in model.lower() for word in ("multilingual", "xlm-"))


@cache
def _script(char: str) -> str:
    first = unicodedata.name(unicodedata.normalize("NFKC", char)[0], "").split(" ")[0]
    return "CJK" if first.startswith(("HIRAGANA", "KATAKANA")) else first


def _vocabulary(model: str) -> Iterable[str]:
    folder = hub.on_disk(model)
    if folder and (folder / "vocab.txt").is_file():
        return (folder / "vocab.txt").read_text(encoding="utf-8").split()
    if folder and (folder / "tokenizer.json").is_file():
        entries = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        return entries if isinstance(entries, dict) else [entry for entry, _ in entries]
    return ()
