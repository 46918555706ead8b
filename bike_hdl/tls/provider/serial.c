#include "serial.h"

#include <asm/termbits.h> /* unlike <termios.h>, it takes any baud rate */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define PROMPT "\nbike> "
#define PROMPT_LENGTH (sizeof PROMPT - 1)
#define BANNER "BIKE level "
#define BITS_PER_CHARACTER 10
#define RETRY_MS 5

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

bool serial_fail(struct serial *serial, const char *format, ...)
{
    char cause[sizeof serial->error / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (serial->path)
        snprintf(serial->error, sizeof serial->error, "%.250s: %s", serial->path, cause);
    else
        strcpy(serial->error, cause);
    return false;
}

/* Whole numbers only: a decimal point would depend on the application's locale. */
static bool parse(struct serial *serial, const char *name, const char *text, long least, long most,
                  long *value)
{
    if (!text || !*text)
        return true;
    char *rest;
    *value = strtol(text, &rest, 10);
    if (rest[strspn(rest, " \t\r\n")] || *value < least || *value > most)
        return serial_fail(serial, "%s must be a whole number from %ld to %ld, not '%.40s'", name,
                           least, most, text);
    return true;
}

bool serial_open(struct serial *serial, const struct settings *settings)
{
    long baud = 115200, timeout = 5;
    serial->fd = -1;
    serial->path = NULL;
    if (!settings->port || !*settings->port)
        return serial_fail(serial, "no port is set: give the provider's section a port, or set "
                                   "BIKE_HDL_PORT");
    if (!parse(serial, "baud", settings->baud, 300, 3000000, &baud) ||
        !parse(serial, "timeout", settings->timeout, 1, 3600, &timeout))
        return false;
    serial->baud = (unsigned)baud;
    serial->timeout = (double)timeout;
    if (!(serial->path = strdup(settings->port)))
        return serial_fail(serial, "out of memory");
    serial->fd = open(serial->path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (serial->fd < 0)
        return serial_fail(serial, "cannot open the port: %s", strerror(errno));
    return isatty(serial->fd) || serial_fail(serial, "not a serial port");
}

void serial_close(struct serial *serial)
{
    if (serial->fd >= 0)
        close(serial->fd);
    free(serial->path);
}

static int try_lock(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB);
}

static int try_claim(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

static bool wait_for(struct serial *serial, int (*attempt)(int fd), const char *obstacle)
{
    const double deadline = now() + serial->timeout;
    while (attempt(serial->fd)) {
        if (errno != EAGAIN && errno != EINTR)
            return serial_fail(serial, "cannot lock the port: %s", strerror(errno));
        if (now() > deadline)
            return serial_fail(serial, "busy for %.0f s: %s", serial->timeout, obstacle);
        poll(NULL, 0, RETRY_MS);
    }
    return true;
}

bool serial_claim(struct serial *serial)
{
    return wait_for(serial, try_claim, "another handshake's key is in the board");
}

void serial_unclaim(struct serial *serial)
{
    fcntl(serial->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool serial_lock(struct serial *serial)
{
    /* Raw 8N1. Without HUPCL, DTR does not move: some boards wire it to their reset. */
    const struct termios2 raw = {
        .c_cflag = BOTHER | CS8 | CREAD | CLOCAL,
        .c_cc = {[VMIN] = 1},
        .c_ispeed = serial->baud,
        .c_ospeed = serial->baud,
    };
    if (!wait_for(serial, try_lock, "another program has locked the port"))
        return false;
    if (ioctl(serial->fd, TCSETS2, &raw)) {
        serial_fail(serial, "cannot set %u baud (was the port unplugged?): %s", serial->baud,
                    strerror(errno));
        flock(serial->fd, LOCK_UN);
        return false;
    }
    return true;
}

void serial_unlock(struct serial *serial)
{
    explicit_bzero(serial->reply, sizeof serial->reply);
    ioctl(serial->fd, TCFLSH, TCIOFLUSH);
    flock(serial->fd, LOCK_UN);
}

static bool is_lost(ssize_t count)
{
    return count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

/* How much of `text` has been seen, after one more character. */
static size_t advance(const char *text, size_t matched, char character)
{
    return character == text[matched] ? matched + 1 : character == text[0];
}

bool serial_exchange(struct serial *serial, const char *text, const char *marker, size_t expected)
{
    char *const reply = serial->reply;
    size_t unsent = strlen(text), matched = 0, of_banner = 0, length = 0;
    const double allowed =
        serial->timeout + (double)(unsent + expected) * BITS_PER_CHARACTER / serial->baud;
    const double deadline = now() + allowed;
    bool heard = false;
    serial->restarted = false;

    /* Reading goes on while writing, or the echo of a long line would overflow the port. */
    for (double left = allowed; left > 0; left = deadline - now()) {
        struct pollfd port = {.fd = serial->fd, .events = unsent ? POLLIN | POLLOUT : POLLIN};
        if (poll(&port, 1, (int)(left * 1000) + 1) <= 0)
            continue;
        const ssize_t sent = unsent ? write(serial->fd, text, unsent) : 0;
        if (sent > 0) {
            text += sent;
            unsent -= (size_t)sent;
        }
        const ssize_t count = read(serial->fd, reply + length, sizeof serial->reply - 1 - length);
        if (is_lost(count))
            return serial_fail(serial, "the port was unplugged");

        const char *const arrived = reply + length;
        for (ssize_t i = 0; i < count; i++) {
            heard = true;
            if (!marker[matched]) {
                reply[length++] = arrived[i];
                continue;
            }
            matched = advance(marker, matched, arrived[i]);
            of_banner = advance(BANNER, of_banner, arrived[i]);
            if ((serial->restarted = of_banner == strlen(BANNER)))
                return serial_fail(serial, "the board keeps starting afresh");
        }
        reply[length] = 0;
        if (length >= PROMPT_LENGTH && reply[length - 1] == ' ' &&
            !strcmp(reply + length - PROMPT_LENGTH, PROMPT))
            return true;
        if (length == sizeof serial->reply - 1)
            return serial_fail(serial, "the reply is too long to be the console's");
    }
    if (heard)
        return serial_fail(serial, "no whole reply in %.0f s: is this a BIKE console at %u baud?",
                           allowed, serial->baud);
    return serial_fail(serial, "no answer in %.0f s: is the board on, and loaded?", allowed);
}
