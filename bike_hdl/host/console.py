"""Commands and replies on the firmware's console, whatever state it was left in."""

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from .errors import BoardError, PortError
from .ports import LONGEST_TEXT, Port

_PROMPT = b"bike> "
_BANNER = b"BIKE level "
_GREETINGS = 3
_CANCEL = "\x03"
_BAD_KEY = "malformed secret key"
# Only a damaged line can make the firmware say these about what we send.
_DAMAGE = (
    *("bad hex", "wrong length", "character ", "input was lost", "line too long"),
    *("unknown command", "missing argument", "too many arguments"),
)


class Console:
    """`timeout` is the wait for a reply, in seconds, on top of the time that its bytes take."""

    def __init__(self, port: Port, timeout: float) -> None:
        self.port, self._timeout = port, timeout
        self._in_step = self._closed = False

    def ask(self, *words: str | bytes) -> dict[str, str]:
        """The results of one command, by name. Bytes are sent as hex."""
        if self._closed:
            raise PortError(f"the connection to {self.port.name} is closed")
        if not self._in_step:
            self._greet()
        line = " ".join(word if isinstance(word, str) else word.hex() for word in words)
        reply = self._exchange(line + "\n", self._timeout)
        if refusal := re.search(r"(?m)^error: ([ -~]*)", reply):
            if refusal[1].startswith(_DAMAGE):
                raise self.garbled(refusal[1])
            raise (ValueError if refusal[1].startswith(_BAD_KEY) else BoardError)(refusal[1])
        return dict(re.findall(r"(?m)^(\w+) = ([ -~]*)\r?$", reply))

    def garbled(self, sign: str) -> PortError:
        """The error for a reply that makes no sense. The next command starts afresh."""
        self._in_step = False
        return PortError(
            f"the line to {self.port.name} is garbled ({sign}): "
            "was the board reset, or is another program using the port?"
        )

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            # For whoever next opens a terminal.
            if self._in_step:
                with suppress(PortError):
                    self._exchange("echo on\n", self._timeout / 3)
        finally:
            self.port.close()

    def _greet(self) -> None:
        """Opening the port can reset a board, which then misses what is sent before its banner."""
        if not any(self._is_greeted() for _ in range(_GREETINGS)):
            raise self.garbled("the board keeps starting afresh")

    def _is_greeted(self) -> bool:
        """Drops a half-typed line, and replies meant for others: all before our mark's echo."""
        mark = secrets.token_hex(8)

        def answered(received: bytes) -> bool:
            return received.partition(mark.encode())[2].count(_PROMPT) >= 2

        def settled(received: bytes) -> bool:
            return answered(received) or _BANNER in received

        keys = f"{_CANCEL}echo on\n{mark}{_CANCEL}echo off\n"
        self._in_step = answered(self._send(keys, self._timeout / 3, settled, greeting=True))
        return self._in_step

    def _exchange(self, keys: str, timeout: float) -> str:
        reply = self._send(keys, timeout, lambda received: _PROMPT in received, greeting=False)
        self._in_step = True
        return reply.decode("ascii", "replace")

    def _send(
        self, keys: str, timeout: float, whole: Callable[[bytes], bool], *, greeting: bool
    ) -> bytes:
        self._in_step = False
        waited, received = 0.0, b""
        self.port.write(keys.encode())
        while not whole(received):
            allowed = timeout + (len(keys) + len(received)) * self.port.seconds_per_byte
            if waited > allowed or len(received) > LONGEST_TEXT:
                raise self._no_reply(greeting=greeting, silent=not received, seconds=allowed)
            started = time.monotonic()
            received += self.port.read()
            # A read is brief, unless we were suspended meanwhile: that is not the board's fault.
            waited += min(time.monotonic() - started, 1)
        return received

    def _no_reply(self, *, greeting: bool, silent: bool, seconds: float) -> PortError:
        name = self.port.name
        if not greeting:
            return PortError(
                f"{name} stopped answering: no prompt within {seconds:.1f} s. "
                "Reset the board or, if it is a slow simulator, raise the timeout"
            )
        if silent:
            return PortError(
                f"{name} is silent: is the bitstream loaded, and are port and baud rate right?"
            )
        return PortError(
            f"{name} does not answer like BIKE's console: are port, baud rate and bitstream right?"
        )
