/* The raw noise source and its health tests. */
#ifndef NOISE_H
#define NOISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { NOISE_HEALTHY, NOISE_STUCK, NOISE_BIASED, NOISE_SILENT } noise_health;

/* The first failure since reset, if any. Waits for the start-up test. */
noise_health noise_check(void);

/* Takes 32 samples per word, the earliest in bit 0, whether or not the source is healthy. No
 * sample is handed out twice. Returns false if the source has fallen silent. */
bool noise_read(uint32_t *words, size_t count);

#endif
