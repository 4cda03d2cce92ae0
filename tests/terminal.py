"""shardctl on a real pseudo-terminal, and what a person would see there."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import unicodedata

from support import wait_for

#: Makes the terminal the controlling one, so that Ctrl-C is a signal, and becomes the program.
LOGIN = """
import fcntl, os, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execvp(sys.argv[1], sys.argv[1:])
"""


def screen_of(text, columns, rows):
    """Its lines, with those that have scrolled away. It wraps as a terminal does, and knows three codes."""
    lines, row, column = [""], 0, 0
    for token in re.findall(r"\x1b\[\d*[AJK]|.", text, re.DOTALL):
        assert token != "\x1b", "an unknown code"
        if token == "\r":
            column = 0
        elif token == "\n":
            row += 1
        elif len(token) > 1 and token.endswith("A"):
            row = max(row - int(token[2:-1]), len(lines) - rows, 0)
        elif len(token) > 1:
            lines[row] = lines[row][:column]
            if token.endswith("J"):
                del lines[row + 1 :]
        else:
            cells = token + "\0" * (unicodedata.east_asian_width(token) == "W")
            if column + len(cells) > columns:
                row, column = row + 1, 0
            lines += [""] * (row + 1 - len(lines))
            lines[row] = lines[row][:column].ljust(column) + cells + lines[row][column + len(cells) :]
            column += len(cells)
        lines += [""] * (row + 1 - len(lines))
    return [line.replace("\0", "") for line in lines]


class Terminal:
    def __init__(self, master, process, columns, rows):
        self._master = master
        self._process = process
        self._size = columns, rows
        self.received = b""

    def lines(self):
        with contextlib.suppress(OSError):  # the other end is closed
            while select.select([self._master], [], [], 0)[0] and (data := os.read(self._master, 65536)):
                self.received += data
        whole = re.sub(r"\x1b\[?\d*$", "", self.received.decode(errors="ignore"))
        return screen_of(whole, *self._size)

    def wait_to_see(self, pattern):
        wait_for(lambda: re.search(pattern, "\n".join(self.lines())))

    def press(self, keys):
        os.write(self._master, keys)

    def pause(self):
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def exit_code(self):
        wait_for(lambda: self.lines() and self._process.poll() is not None)
        return self._process.returncode


@contextlib.contextmanager
def on_a_terminal(project, *args, columns=100, rows=24, term="xterm"):
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    with subprocess.Popen(
        [sys.executable, "-c", LOGIN, "shardctl", *map(str, args)],
        cwd=project.root,
        env=os.environ | {"TERM": term, "PYTHONIOENCODING": "utf-8"},
        stdin=slave,
        stdout=slave,
        stderr=slave,
        start_new_session=True,
    ) as process:
        os.close(slave)
        try:
            yield Terminal(master, process, columns, rows)
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)
            os.close(master)
