"""Errors that users can mend. Each message names the file, the place and the cause."""

from liftline.common.secrets import without_credentials


class LiftlineError(Exception):
    """Shown as one message, never as a traceback."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


def needs_extra(name: str) -> str:
    return f"needs the `{name}` extra: in Liftline's folder, pip install '.[{name}]'"


class InputError(LiftlineError):
    """One file or one subject cannot be used. Everything else goes on."""


class TableError(LiftlineError):
    """A table could not be read by the stage that needed it. The run fails in the table's name."""

    def __init__(self, table: str, cause: Exception) -> None:
        super().__init__(str(cause))
        self.table = table


class UsageError(LiftlineError):
    """Bad usage or a bad liftline.yaml. Nothing is written."""

    exit_status = 2
