"""Joins the words of a command for this machine's shell: cmd.exe on Windows, and sh elsewhere.

On Windows a line is read twice. First cmd.exe expands `%NAME%`, and acts on `& | < > ^ ( )`
outside double quotes. Then the program splits what is left into words, and takes a backslash
before a double quote as an escape. `subprocess.list2cmdline` allows only for the second reading.
"""

import re
import shlex
import sys

_IS_WINDOWS = sys.platform == "win32"
# A longer line is refused by cmd.exe.
_MOST_CMD_CHARACTERS = 8191
# A word that is made of these characters needs no quotes.
_PLAIN_WORD = re.compile(r"[\w./\\:-]+")


def command_line(words: list[str]) -> str | None:
    """The line that gives a program these words, or None if the shell cannot take them."""
    if not _IS_WINDOWS:
        return shlex.join(words)
    line = " ".join(_cmd_word(word) for word in words)
    # A line break ends a command even in quotes, and the rest would be run as another.
    has_line_break = "\n" in line or "\r" in line
    if has_line_break or len(line) > _MOST_CMD_CHARACTERS:
        return None
    return line


def _cmd_word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    if not word:
        return '""'
    # Even in quotes, cmd.exe expands %NAME%. It leaves %"NAME"% alone, as no variable is so named.
    return "%".join(_in_quotes(piece) if piece else "" for piece in word.split("%"))


def _in_quotes(text: str) -> str:
    """Put a text in double quotes, so that cmd.exe and the program both take it as it is."""
    # Backslashes are doubled where they would escape a quote, which may be the closing one.
    text = re.sub(r'(\\+)(?="|$)', r"\1\1", text)
    # A quote is doubled, since cmd.exe would take \" for the end of the quoted text.
    text = text.replace('"', '""')
    return f'"{text}"'
