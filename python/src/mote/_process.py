"""Runs the command, and turns what it says into exceptions, warnings and progress."""

import inspect
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

_PACKAGE = Path(__file__).parent
_DONE, _NOT_CONVERGED = 0, 3


class MoteError(RuntimeError):
    """mote failed (status 1), or refused the flags, the model or the data (status 2)."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class MoteWarning(UserWarning):
    """mote warns about a result."""


class ConvergenceWarning(MoteWarning):
    """The run did not converge, and its results should not be relied on."""


def executable() -> str:
    """Return the command that came in the wheel, or else the one on the PATH."""
    found = shutil.which("mote", path=_PACKAGE / "bin") or shutil.which("mote")
    if found is None:
        raise FileNotFoundError(
            "the mote command is not on the PATH. Install a wheel of a release, which carries it, "
            "or run: go install github.com/mote/mote/cmd/mote@latest"
        )
    return found


def execute(words: Sequence[str], show_progress: bool) -> str:
    """Run mote with these arguments, and return its standard output."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdout:
        # In a session of its own, mote does not get a terminal's Ctrl-C as well as the signal
        # from here. It would take that for a second one, and quit without saving its draws.
        with subprocess.Popen(
            [executable(), *words],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as child:
            try:
                said = _listen(child.stderr or (), show_progress)
            except BaseException:
                _stop(child)
                raise
        _judge(child.returncode, said)
        stdout.seek(0)
        return stdout.read()


def _listen(lines: Iterable[str], show_progress: bool) -> str:
    """Pass on progress and notes as they come, and return the rest."""
    rest = []
    for line in lines:
        if not line.startswith(("progress: ", "note: ")):
            rest.append(line)
        elif show_progress:
            print(line, end="", file=sys.stderr, flush=True)
    return "".join(rest)


def _stop(child: subprocess.Popen[str]) -> None:
    """Let mote save its work, unless a second interrupt comes first."""
    try:
        child.terminate()
        _listen(child.stderr or (), show_progress=True)
    finally:
        child.kill()
        child.wait()


def _judge(status: int, said: str) -> None:
    message = re.sub(r"(?m)^(warning|mote): ", "", said).strip()
    if status not in (_DONE, _NOT_CONVERGED):
        raise MoteError(message or f"mote ended with status {status}", status)
    if status == _NOT_CONVERGED:
        warnings.warn(message or "Not converged.", ConvergenceWarning, stacklevel=_callers_level())
    elif message:
        warnings.warn(message, MoteWarning, stacklevel=_callers_level())


def _callers_level() -> int:
    """Return the stacklevel at which a warning names the user's line."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        frame, level = frame.f_back, level + 1
    return level
