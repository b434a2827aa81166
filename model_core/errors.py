"""The ways in which work stops."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and is shown as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU and on MPS, torch raises a plain `RuntimeError`, which only its words tell apart."""
    is_torchs = any(words in str(error) for words in ("out of memory", "allocate memory"))
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and is_torchs)
