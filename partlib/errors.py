"""The one exception that users are meant to see."""


class PartlibError(ValueError):
    """Bad input. The message is one line that names the file, if any, and the cause."""
