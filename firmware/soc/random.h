/* Random bytes from the noise source, conditioned by the accelerator's Keccak. This module
 * supplies the driver's bike_random_bytes. */
#ifndef RANDOM_H
#define RANDOM_H

#include "bike.h"

/* Makes the randomness for one key and one encapsulation ahead of time. Call it when idle;
 * otherwise bike_random_bytes does, and takes that much longer. */
BIKE_MUST_CHECK bike_status random_prepare(void);

/* Mixes the caller's bytes into all randomness from now on. They never replace the source. */
BIKE_MUST_CHECK bike_status random_mix(const uint8_t *data, size_t length);

#endif
