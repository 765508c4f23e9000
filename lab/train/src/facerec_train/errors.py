"""The one error that the command shows without a traceback."""


class InputError(Exception):
    """Something that the user can put right. The message names the file and the cause."""
