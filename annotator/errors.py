"""The faults that callers tell apart. Their messages suit the window, a command and a notebook
alike, and each of those adds its own way to put them right."""

import errno

from model_core.errors import UserError, is_out_of_memory


class AlreadyExists(UserError):
    """An output would replace something, and was not told to."""


class WrongEncoding(UserError):
    """A text file's bytes do not fit the encoding that was chosen or detected."""


class UnclearText(UserError):
    """Several columns could hold the sentences, or none."""


class UnclearLabels(UserError):
    """A file's labels are not the project's."""


class UnclearDates(UserError):
    """Every date fits both day-first and month-first."""


class NeedsProject(UserError):
    """A round was named, with no project to find it in."""


class NeedsWordList(UserError):
    """A scorer counts words, and was given none."""


class SentenceGone(UserError):
    def __str__(self) -> str:
        return "That sentence is no longer in the project: its import was undone."


class Damaged(UserError):
    """The database cannot be read as a project."""


class DiskFull(UserError):
    """Nothing more can be written. What is there can still be read."""

    def __str__(self) -> str:
        return "The disk is full. Free some space, then try again."


class ReadOnly(UserError):
    """Nothing can be written, and that is no passing state."""


class Unreachable(UserError):
    """The server, or the drive that holds the file, did not answer."""


class WrongPassword(Unreachable):
    """The server wants a password, or another one."""


def explained(error: BaseException) -> BaseException:
    """A shortage of memory or disk, or another of the system's refusals, as a `UserError`.
    Anything else is returned as it is."""
    if isinstance(error, UserError):
        return error
    if is_out_of_memory(error):
        return UserError(
            "The computer ran out of memory. Close other programs; in training, thaw fewer layers."
        )
    code = getattr(error, "errno", None) or getattr(error, "sqlite_errorname", None)
    # safetensors and Arrow pass on the system's words, and no code.
    if code in (errno.ENOSPC, "SQLITE_FULL") or "No space left on device" in str(error):
        return DiskFull()
    if isinstance(error, OSError) and error.strerror:
        return UserError(
            f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        )
    return error
