#include "board.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CANCEL_LINE "\x03"
#define MIXED_BYTES 32u
#define GREETINGS 3
/* More characters than any reply has, apart from its hex. */
#define SHORT_REPLY 400u

/* The hex spells secrets, so both directions do without branches and tables. */
static char *write_hex(char *text, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        const unsigned value = (i % 2 ? bytes[i / 2] : bytes[i / 2] >> 4) & 15u;
        *text++ = (char)('0' + value + ((9 - value) >> 8 & ('A' - '0' - 10)));
    }
    return text;
}

static bool read_hex(uint8_t *bytes, const char *text, size_t count)
{
    unsigned wrong = 0;
    for (size_t i = 0; i < count; i++, text += 2) {
        const unsigned high = (uint8_t)text[0], low = (uint8_t)text[1];
        char again[2];
        bytes[i] = (uint8_t)((high + 9 * (high >> 6)) << 4 | ((low + 9 * (low >> 6)) & 15));
        write_hex(again, bytes + i, 1);
        wrong |= (high ^ (uint8_t)again[0]) | (low ^ (uint8_t)again[1]);
    }
    return !wrong;
}

/* What follows `start` on the reply's line that begins so, or NULL. */
static char *line_after(struct serial *serial, const char *start)
{
    for (char *line = serial->reply; (line = strchr(line, '\n'));) {
        if (!strncmp(++line, start, strlen(start)))
            return line + strlen(start);
    }
    return NULL;
}

static bool hex_result(struct serial *serial, const char *start, uint8_t *bytes, size_t count)
{
    const char *const text = line_after(serial, start);
    if (text && strchr(text, '\r') == text + 2 * count && read_hex(bytes, text, count))
        return true;
    explicit_bzero(bytes, count);
    return serial_fail(serial, "a damaged reply: '%s' and %zu bytes in hex were due", start, count);
}

static bool accepted(struct serial *serial)
{
    const char *const cause = line_after(serial, "error: ");
    int length = 0;
    while (cause && isprint((uint8_t)cause[length]))
        length++;
    return !cause || serial_fail(serial, "the board says: %.*s", length, cause);
}

/* True if the board replies, even with an error. */
static bool ask(struct serial *serial, const char *command, const uint8_t *argument, size_t count,
                size_t result_bytes)
{
    char line[SERIAL_TEXT_BYTES];
    strcpy(write_hex(stpcpy(line, command), argument, count), "\n");
    return serial_exchange(serial, line, "\r", 2 * result_bytes + SHORT_REPLY);
}

/* The last user may have left half a line, or replies that are still on their way. The echo of a
 * random line shows where ours begin, and that line adds the host's randomness to the board's. */
static bool send_mark(struct serial *serial)
{
    static const char opening[] = CANCEL_LINE "echo on\n";
    uint8_t random[MIXED_BYTES];
    char marker[sizeof "mix " + 2 * MIXED_BYTES], text[sizeof opening + sizeof marker];
    if (getentropy(random, sizeof random))
        return serial_fail(serial, "the host has no randomness");
    *write_hex(stpcpy(marker, "mix "), random, sizeof random) = 0;
    snprintf(text, sizeof text, "%s%s\n", opening, marker);
    const bool answered = serial_exchange(serial, text, marker, SHORT_REPLY);
    explicit_bzero(random, sizeof random);
    explicit_bzero(marker, sizeof marker);
    explicit_bzero(text, sizeof text);
    return answered && accepted(serial);
}

/* Opening the port can reset a board, which then misses what is sent before its banner. */
static bool synchronise(struct serial *serial)
{
    for (int left = GREETINGS; !send_mark(serial);) {
        if (!serial->restarted || !--left)
            return false;
    }
    return true;
}

/* Leaves the reply to `info`. */
static bool greet(struct serial *serial, const struct level *level)
{
    if (!synchronise(serial) || !ask(serial, "info", NULL, 0, 0) || !accepted(serial))
        return false;
    const char *const text = line_after(serial, "level = ");
    if (!text)
        return serial_fail(serial, "a damaged reply: the board's level was due");
    const unsigned long found = strtoul(text, NULL, 10);
    return found == level->number ||
           serial_fail(serial, "the board has level %lu, but this group needs level %u", found,
                       level->number);
}

/* Unlike `forget`, a decapsulation erases only a key for one use, and spares a lasting one. */
static bool use_up_key(struct serial *serial, const struct level *level)
{
    static const uint8_t zeros[BIKE_MOST_PUBLIC_KEY_BYTES + BIKE_SECRET_BYTES];
    return !line_after(serial, "locked_key = yes") ||
           (ask(serial, "decaps-locked ", zeros, ciphertext_bytes(level), BIKE_SECRET_BYTES) &&
            accepted(serial));
}

static bool unlock(struct serial *serial, bool result)
{
    serial_unlock(serial);
    return result;
}

bool board_keygen(struct serial *serial, const struct level *level, uint8_t *pk)
{
    /* The claim is ours, so a key for one use can only be left from a handshake that was killed. */
    return serial_lock(serial) &&
           unlock(serial, greet(serial, level) && use_up_key(serial, level) &&
                              ask(serial, "keygen-once", NULL, 0, level->public_key_bytes) &&
                              accepted(serial) &&
                              hex_result(serial, "pk = ", pk, level->public_key_bytes));
}

bool board_decaps(struct serial *serial, const struct level *level, const uint8_t *ct, uint8_t *ss)
{
    const size_t count = ciphertext_bytes(level);
    return serial_lock(serial) &&
           unlock(serial, greet(serial, level) &&
                              ask(serial, "decaps-locked ", ct, count, BIKE_SECRET_BYTES) &&
                              accepted(serial) &&
                              hex_result(serial, "ss = ", ss, BIKE_SECRET_BYTES));
}

bool board_discard(struct serial *serial, const struct level *level)
{
    return serial_lock(serial) && unlock(serial, greet(serial, level) && use_up_key(serial, level));
}

bool board_encaps(struct serial *serial, const struct level *level, const uint8_t *pk, uint8_t *ct,
                  uint8_t *ss)
{
    const size_t count = ciphertext_bytes(level);
    return serial_lock(serial) &&
           unlock(serial, greet(serial, level) &&
                              ask(serial, "encaps ", pk, level->public_key_bytes, count) &&
                              accepted(serial) && hex_result(serial, "ct = ", ct, count) &&
                              hex_result(serial, "ss = ", ss, BIKE_SECRET_BYTES));
}
