/* A serial port that several threads and processes share. No call waits without a limit. */
#ifndef SERIAL_H
#define SERIAL_H

#include <stdbool.h>
#include <stddef.h>

/* Room for a level 5 ciphertext in hex, and the lines around it. */
#define SERIAL_TEXT_BYTES 11000u

/* As the user wrote them. NULL or an empty string means that there is none. */
struct settings {
    const char *port, *baud, *timeout;
};

struct serial {
    int fd;
    char *path;
    unsigned baud;
    double timeout;
    bool restarted; /* whether the last exchange failed because the board has just started */
    char reply[SERIAL_TEXT_BYTES];
    char error[512]; /* why the last call returned false */
};

bool serial_open(struct serial *serial, const struct settings *settings);
/* Needed after serial_open, even if that failed. */
void serial_close(struct serial *serial);

/* The right to talk. This is the flock that pyserial takes with exclusive=True. */
bool serial_lock(struct serial *serial);
/* Also erases the reply. */
void serial_unlock(struct serial *serial);

/* The right to the board's one locked key. It is independent of serial_lock, so a server can use the
 * board while a client waits for it, and it ends with the process that holds it. */
bool serial_claim(struct serial *serial);
void serial_unclaim(struct serial *serial);

/* Sends `text`, drops all that arrives up to and including `marker`, and keeps the rest up to the
 * prompt in `reply`. The marker's first character must not recur in it. The time allowed is the
 * timeout, plus what the line needs for `text` and for `expected` more characters. The board's
 * banner before the marker ends it at once. */
bool serial_exchange(struct serial *serial, const char *text, const char *marker, size_t expected);

/* Sets `error`, and returns false. */
__attribute__((format(printf, 2, 3))) bool serial_fail(struct serial *serial, const char *format, ...);

#endif
