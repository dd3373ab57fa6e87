"""What goes wrong, and what is only worth a remark."""


class Error(Exception):
    """Any trouble. Its text is the message that a command would print."""

    __module__ = "anekit"


class Remark(UserWarning):
    """What a command would print on standard error while it still succeeds."""

    __module__ = "anekit"


class MissingIndex(Error, IndexError):
    """Sequences end their loops with this."""


class MissingKey(Error, KeyError):
    """Mappings answer `in` and `get` with this."""

    __str__ = Error.__str__
