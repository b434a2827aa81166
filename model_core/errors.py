"""The two ways in which work stops on purpose."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and is shown as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""
