"""The one error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the cause and the mend, and is shown with no traceback."""


class Obstacles(list[str]):
    """All that is wrong with some input, so that one error can name it."""

    @contextmanager
    def noting(self) -> Iterator[None]:
        """An InputError ends the block, and is kept for later."""
        try:
            yield
        except InputError as error:
            self.extend(error.args if isinstance(error, _SeveralError) else [str(error)])

    def refuse(self) -> None:
        if causes := list(dict.fromkeys(self)):
            raise _SeveralError(*causes) if causes[1:] else InputError(causes[0])


class _SeveralError(InputError):
    def __str__(self) -> str:
        return "\n- ".join([f"{len(self.args)} things to mend:", *self.args])
