"""Progress bars, warnings and errors as a notebook shows them."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotator import errors
from annotator.formats.entries import Remarks
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.progress import Progress

_NOT_THE_USERS = str(Path(__file__).parents[1]), contextlib.__file__.removesuffix(".py")
_NOTICES_SHOWN = 5
_DELAY_SECONDS = 1  # work that ends sooner shows no bar
_HINTS: dict[type[UserError], str] = {
    errors.AlreadyExists: "Choose another name, or pass overwrite=True.",
    errors.WrongEncoding: 'Pass it as encoding="cp1250", for example.',
    errors.UnclearText: "Name it with text_column=.",
    errors.UnclearLabels: "Say so with label_map={theirs: ours}, or pass labels=False.",
    errors.UnclearDates: 'Pass date_order="dmy" or date_order="mdy".',
}


class FinLabelWarning(UserWarning):
    """Something that the command line would print beside its result."""


@contextlib.contextmanager
def running(progress: bool) -> Iterator[Runner]:
    """Around each call. It has one bar, which follows the work from stage to stage."""
    bar = _Bar(is_shown=progress)
    try:
        yield Runner(bar, warn)
    except Exception as error:
        known = errors.explained(error)
        if isinstance(known, UserError) and type(known) in _HINTS:
            raise type(known)(f"{known} {_HINTS[type(known)]}") from None
        raise
    finally:
        bar.close()


def warn(text: str) -> None:
    """From the user's own line."""
    warnings.warn(text, FinLabelWarning, skip_file_prefixes=_NOT_THE_USERS)


def warn_of(remarks: Remarks) -> None:
    if count := remarks.counts["set_aside"]:
        warn(f"Rows set aside: {count:,}. The first: {remarks.set_aside[0]}")
    if remarks.notices:
        more = remarks.counts["notices"] - _NOTICES_SHOWN
        warn(
            " ".join(remarks.notices[:_NOTICES_SHOWN])
            + (f" And {more:,} more." if more > 0 else "")
        )


class _Bar:
    def __init__(self, *, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._bar: Any = None

    def __call__(self, progress: Progress) -> None:
        if self._bar is None:
            with warnings.catch_warnings(action="ignore"):  # that it is text, without ipywidgets
                from tqdm.auto import tqdm
            self._bar = tqdm(
                total=100,
                bar_format="{l_bar}{bar}| {elapsed}",
                miniters=0,
                delay=_DELAY_SECONDS,
                leave=False,
                disable=not self._is_shown,
            )
        self._bar.set_description_str(progress.stage, refresh=False)
        percent = 100 * progress.done / progress.total if progress.total else 0
        self._bar.update(min(percent, 100) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
