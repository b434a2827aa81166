"""The sentence that the quick learner reads after each text, with a blank to fill in."""

import re

from model_core.errors import UserError
from model_core.texts import Text

MASK, TARGET = "<mask>", "<target>"
DEFAULT_PROMPT = f"That is {MASK} news for {TARGET}."
_NO_TARGET = "the stock"
_MAX_LENGTH = 200
_LINK = re.compile(r"(https?://|www\.)\S+")


def checked(prompt: str) -> str:
    prompt = " ".join(prompt.split())
    if prompt.count(MASK) != 1 or len(prompt) > _MAX_LENGTH:
        raise UserError(
            f"A prompt is a short sentence with {MASK} once, where the answer would stand, such "
            f"as “{DEFAULT_PROMPT}”"
        )
    return prompt


def filled(prompt: str, text: Text, mask: str) -> tuple[str, str]:
    """The text, with its target in brackets, and the prompt with the model's own `mask`."""
    sentence = " ".join(_LINK.sub("", text.text).split()).rstrip(" .")
    if text.target:
        sentence = re.sub(re.escape(text.target), r"[\g<0>]", sentence, flags=re.IGNORECASE)
    target = text.target[:_MAX_LENGTH].replace(mask, "") or _NO_TARGET
    return f"{sentence}.", " " + prompt.replace(MASK, mask).replace(TARGET, target)
