"""Showing text that may hold any name, so that no terminal acts on it and no encoding fails on it.

While a command runs, all that is written to stdout and stderr passes through here, whoever writes it.
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO, cast

import click

# Controls, line separators, bidirectional controls and surrogates. Joiners and wide spaces belong in names.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SHORT = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
_ANY_BREAK = re.compile("\n")
_MESSAGE_BREAK = re.compile(r"\n(?=  |\Z)")  # a message goes on only in indented lines, so no name can forge another


def escaped(line: str, encoding: str = "utf-8") -> str:
    r"""Escapes a line as TOML does. A byte of a name that is not UTF-8 is shown as `\xff`."""
    line = _UNSAFE.sub(lambda match: _escape(match[0]), line)
    return (
        line if line.isascii() else "".join(each if each.encode(encoding, "ignore") else _escape(each) for each in line)
    )


def _escape(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return _SHORT.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")


class _Escaping(io.TextIOBase):
    """Escapes all that is written. It has no `buffer`, since click would write straight to that on Windows."""

    def __init__(self, stream: TextIO, holds_messages: bool) -> None:
        self.stream, self._holds_messages = stream, holds_messages

    def write(self, text: str) -> int:
        """Writes escaped text. `click.echo`, logging and warnings give a whole message at once; `print` does not."""
        breaks = _MESSAGE_BREAK if self._holds_messages and text[-1:] == "\n" else _ANY_BREAK
        self.stream.write("\n".join(escaped(line, self.encoding) for line in breaks.split(text)))
        return len(text)

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self.stream.encoding or "utf-8"

    def flush(self) -> None:
        self.stream.flush()

    def close(self) -> None:
        """Leaves the wrapped stream open."""

    def fileno(self) -> int:
        return self.stream.fileno()

    def isatty(self) -> bool:
        return self.stream.isatty()


def escaping(stream: TextIO, holds_messages: bool = True) -> TextIO:
    """Wraps a stream so that its text is escaped. One that is closed, as by `>&-`, is None and stays so."""
    return stream and cast(TextIO, _Escaping(unescaped(stream), holds_messages))


def unescaped(stream: TextIO) -> TextIO:
    """Returns the stream under the wrapper, for our own pictures and escape sequences."""
    return stream.stream if isinstance(stream, _Escaping) else stream


@contextmanager
def escaped_output() -> Iterator[None]:
    """Escapes stdout and stderr in the block. click shows its errors later, so they are escaped as they leave."""
    try:
        with redirect_stdout(escaping(sys.stdout, holds_messages=False)), redirect_stderr(escaping(sys.stderr)):
            yield
    except click.ClickException as error:
        if not isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.message = escaped(error.message)  # type: ignore[misc]
        raise
