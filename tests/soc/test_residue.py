"""What the firmware leaves behind on the CPU's side of the SoC."""

import os
import random
import subprocess

import pytest

from bike_hdl.model import kem
from tests.codes import SMALL
from tests.soc.console import ask, line, small_soc

RANDOM, M = random.Random(1).randbytes(64), random.Random(2).randbytes(32)
KEY = kem.keygen(SMALL, RANDOM)
CT, SS = kem.encaps(SMALL, KEY.pk, M)


def _memories(folder):
    def read(name):
        words = (folder / f"{name}.hex").read_text().split()
        return b"".join(bytes.fromhex(word)[::-1] for word in words)

    lanes = [read(f"cache_byte{lane}") for lane in range(4)]
    cache = b"".join(map(bytes, zip(*lanes, strict=True)))
    return {"ram": read("ram"), "receive buffer": read("receive_buffer"), "cache": cache}


def _traces(folder):
    """The memories that hold six bytes of a secret, or their hex."""
    secrets = RANDOM, M, SS, KEY.sk_liboqs[: 8 * SMALL.d]
    pieces = {secret[at : at + 6] for secret in secrets for at in range(len(secret) - 6)}
    pieces = {piece for piece in pieces if piece.count(0) < 4}
    pieces |= {piece.hex().encode() for piece in pieces}
    memories = _memories(folder)
    return {name for name, data in memories.items() if any(piece in data for piece in pieces)}


@pytest.mark.parametrize(
    "text",
    [
        line("keygen", RANDOM),
        line("encaps", KEY.pk, M),
        line("decaps", KEY.sk_liboqs, CT),
        line("decaps", KEY.sk_liboqs, CT[1:]),
        line("mix", RANDOM),
        line(RANDOM),
    ],
    ids=lambda text: f"{text[:6]}-{len(text)}",
)
def test_no_secret_stays_in_the_cpus_memories(text, tmp_path):
    ask(small_soc(), text, dump=tmp_path)
    assert _traces(tmp_path) == set()


def test_the_search_for_secrets_finds_those_of_an_unfinished_line(tmp_path):
    keyboard, terminal = os.openpty()
    os.write(keyboard, line("keygen", RANDOM).encode())
    with subprocess.Popen(
        small_soc().command(dump=tmp_path), stdin=terminal, stdout=subprocess.PIPE
    ) as soc:
        soc.stdout.readline()
        os.write(keyboard, b"\x04")
        soc.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert _traces(tmp_path) == {"ram", "cache"}
