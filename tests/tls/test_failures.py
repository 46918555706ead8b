"""Each fault ends the handshake with an alert or a closed connection, and names its cause."""

import os
import re
import time
from contextlib import suppress

import pytest

from tests.tls.peer import BIKEL1, BIKEL3, BIKEL5, HANDSHAKE, HYBRID, Alert

ILLEGAL_PARAMETER, INTERNAL_ERROR = 47, 80
# Which of them a failed encapsulation gives depends on OpenSSL's version.
EITHER = {ILLEGAL_PARAMETER, INTERNAL_ERROR}


def refusal(client, group, share):
    with pytest.raises(Alert) as alert:
        client.offer(group, share)
    client.close()
    return alert.value.args[0]


def test_a_server_refuses_malformed_shares_and_other_levels_and_carries_on(bench, board):
    good = BIKEL1.keygen(bytes(64))[0]
    cases = [
        (BIKEL1, good[:-1], "the client's has 1540 bytes, but bikel1 needs 1541"),
        (BIKEL1, good + b"\0", "the client's has 1542 bytes, but bikel1 needs 1541"),
        (BIKEL1, b"\n", "the client's has 1 bytes, but bikel1 needs 1541"),
        (BIKEL5, bytes(12_000), "the client's has 12000 bytes, but bikel5 needs 5122"),
        (HYBRID, good, "the client's has 1541 bytes, but x25519_bikel1 needs 1573"),
        (HYBRID, bytes(32) + good, "the X25519 part gives no secret"),
        (BIKEL3, bytes(3083), "the board has level 1, but this group needs level 3"),
        (BIKEL5, bytes(5122), "the board has level 1, but this group needs level 5"),
    ]
    groups = "bikel1:bikel3:bikel5:x25519_bikel1"
    process, connect = bench.s_server(groups, board.port, connections=len(cases) + 1)
    for group, share, cause in cases:
        alerts = {ILLEGAL_PARAMETER} if "bytes" in cause else EITHER
        assert refusal(connect(), group, share) in alerts
    client = connect()
    bench.visit(client, BIKEL1)
    client.close()
    _, log = process.communicate(timeout=60)
    assert process.returncode == 0
    assert [cause for _, _, cause in cases if cause not in log] == []


@pytest.mark.parametrize(
    ("group", "damage", "cause"),
    [
        (BIKEL1, lambda share: share[:-1], "the server's has 1572 bytes, but bikel1 needs 1573"),
        (HYBRID, lambda share: share + b"\0", "has 1606 bytes, but x25519_bikel1 needs 1605"),
        (HYBRID, lambda share: bytes(32) + share[32:], "the X25519 part gives no secret"),
    ],
    ids=["short", "long", "small order"],
)
def test_a_client_refuses_a_malformed_share_and_erases_its_key(bench, board, group, damage, cause):
    process, server = bench.s_client(group.name, board.port)
    server.answer(group, damage(group.encaps(server.offered(group), bytes(32))[0]))
    with pytest.raises(Alert):
        server.receive(HANDSHAKE)
    server.close()
    assert cause in bench.failure(process)
    assert not board.has_key()


def test_a_tampered_ciphertext_shows_only_as_a_wrong_secret(bench, board):
    process, server = bench.s_client("bikel1", board.port)
    ct, secret = BIKEL1.encaps(server.offered(BIKEL1), bytes(32))
    server.answer(BIKEL1, bytes([ct[0] ^ 1]) + ct[1:])
    server.start_encrypting(secret)
    server.close()
    log = bench.failure(process)
    assert "bad record mac" in log and ":bike:" not in log


def test_a_client_names_a_board_of_another_level(bench, board):
    process, _ = bench.s_client("bikel3", board.port)
    assert "the board has level 1, but this group needs level 3" in bench.failure(process)
    assert not board.has_key()


def test_a_dead_board_fails_both_ends(bench):
    process, _ = bench.s_client("bikel1", bench.cable().port, timeout="")
    server, connect = bench.s_server("bikel1", bench.cable().port, timeout="")
    assert refusal(connect(), BIKEL1, bytes(1541)) in EITHER
    for log in bench.failure(process), server.communicate(timeout=60)[1]:
        assert "no answer in 5 s" in log


@pytest.mark.parametrize("resets", [1, 3])
def test_a_board_that_starts_as_its_port_opens_is_greeted_again(bench, board, resets):
    banners = [b"\r\nBIKE level 1 on arty. Type help for the commands.\r\nbike> "] * resets

    def lose(line):
        if banners and line.startswith(b"mix"):
            os.write(cable.near, banners.pop())
            return b""
        return line

    cable = bench.cable(board, to_board=lose)
    if resets == 1:
        bench.handshake(cable.port)
    else:
        process, _ = bench.s_client("bikel1", cable.port)
        assert "keeps starting afresh" in bench.failure(process)
    assert not banners


def test_a_device_that_talks_on_and_on_is_given_up(bench):
    cable = bench.cable()
    os.write(cable.near, b"booting")
    process, _ = bench.s_client("bikel1", cable.port, timeout=1)
    while process.poll() is None:
        with suppress(BlockingIOError):
            os.write(cable.near, b"level = 1\r\nbike> ")
        time.sleep(0.01)
    assert "is this a BIKE console at 115200 baud?" in bench.failure(process)


@pytest.mark.parametrize("during", [False, True], ids=["between commands", "during a command"])
def test_a_cable_that_is_pulled_is_noticed_at_once(bench, board, during):
    def pull(line):
        if line.startswith(b"decaps-locked"):
            cable.plugged = False
        return line

    cable = bench.cable(board, to_board=pull)
    process, server = bench.s_client("bikel1", cable.port)
    ct, _ = BIKEL1.encaps(server.offered(BIKEL1), bytes(32))
    if not during:
        cable.close()
    server.answer(BIKEL1, ct)
    server.close()
    assert "unplugged" in bench.failure(process)


def test_a_key_that_was_forgotten_in_the_handshake_is_named(bench, board):
    process, server = bench.s_client("bikel1", board.port)
    ct, _ = BIKEL1.encaps(server.offered(BIKEL1), bytes(32))
    board.ask("forget")
    server.answer(BIKEL1, ct)
    server.close()
    assert "the board says: no locked key" in bench.failure(process)


def test_a_failed_entropy_source_is_named(bench):
    process, _ = bench.s_client("bikel1", bench.board("arty", noise="stuck").port)
    assert "the board says: no randomness" in bench.failure(process)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (rb"^pk = .", b"pk = ", "a damaged reply"),
        (rb"^pk = .", b"pk = G", "a damaged reply"),
        (rb"^level", b"lever", "a damaged reply"),
        (rb"^level", b"x" * 11_000, "the reply is too long"),
    ],
    ids=["digit lost", "no digit", "no level", "flood"],
)
def test_a_damaged_reply_is_never_sent_on(bench, board, old, new, cause):
    cable = bench.cable(board, from_board=lambda line: re.sub(old, new, line))
    process, server = bench.s_client("bikel1", cable.port)
    with pytest.raises((Alert, EOFError)):
        server.offered(BIKEL1)
    server.close()
    assert cause in bench.failure(process)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("PORT", "", "no port is set"),
        ("PORT", "absent%s", "absent%s: cannot open the port: No such file"),
        ("PORT", "cert.pem", "cert.pem: not a serial port"),
        ("BAUD", "fast", "baud must be a whole number from 300 to 3000000, not 'fast'"),
        ("BAUD", "115,200", "baud must be a whole number"),
        ("TIMEOUT", "0", "timeout must be a whole number from 1 to 3600"),
    ],
)
def test_a_wrong_setting_is_named(bench, variable, value, cause):
    environment = {f"BIKE_HDL_{variable}": value}
    process, _ = bench.s_client("bikel1", bench.cable().port, environment=environment)
    assert cause in bench.failure(process)
