"""What goes wrong, and what is only worth a remark."""

import re

# Messages are shared with the commands, so they may name an option or another command.
IN_PYTHON = {
    "-i weights=": "program.raw_weights = DATA",
    "-i (?!weights=)|PORT=": "run({PORT: ARRAY, ...})",
    "anedump --check": "check()",
    "--force": "force=True",
    "--repeat": "repeat=",
    "--procedure": "procedure=",
    "--gen": "gen=",
    "--first-size": "first_size=",
    "--shape": "shapes={NAME: SHAPE}",
    "--to ": "to=",
    "--loader": "save(PATH, loader=...)",
    "--base": "program.patch(TEXT)"}


def with_keywords(messages: str) -> str:
    """Adds a line that says what Python has in place of the options that are named."""
    keywords = [keyword for option, keyword in IN_PYTHON.items()
                if re.search(rf"(?<=[ '(])({option})", messages)]
    return f"{messages}\nIn Python, use {', '.join(keywords)}" if keywords else messages


class Error(Exception):
    """Any trouble. `args[0]` is the message that a command would print."""

    __module__ = "anekit"

    def __str__(self) -> str:
        return with_keywords(Exception.__str__(self))


class Remark(UserWarning):
    """What a command would print on standard error while it still succeeds."""

    __module__ = "anekit"

    def __str__(self) -> str:
        return with_keywords(super().__str__())


class MissingIndex(Error, IndexError):
    """Sequences end their loops with this."""


class MissingKey(Error, KeyError):
    """Mappings answer `in` and `get` with this."""
