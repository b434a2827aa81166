"""The kinds of sentence on which FinBERT typically fails (Araci 2019)."""

import re
from collections.abc import Callable

_FIGURE = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b)\d+(?:[.,]\d+)*")  # any number but a year
_COMPARING = re.compile(r"\b(from|compared|versus|vs|against|than)\b", re.IGNORECASE)
_UPBEAT = re.compile(
    r"\b(leading|innovative|excit\w+|pleased|proud|delighted|committed|world-class|unique|excellent|"
    r"great|outstanding|premier|important|significant|state-of-the-art|opportunit\w+|best)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(not|no|never|neither|nor|without|cannot|unable)\b|n['’]t\b", re.IGNORECASE
)

SLICES: dict[str, Callable[[str], bool]] = {
    "Comparing numbers": lambda text: (
        len(_FIGURE.findall(text)) > 1 and bool(_COMPARING.search(text))
    ),
    "Upbeat wording, no figures": lambda text: (
        bool(_UPBEAT.search(text)) and not _FIGURE.search(text)
    ),
    "Negation": lambda text: bool(_NEGATION.search(text)),
}
