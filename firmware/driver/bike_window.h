/* Copies between bytes at any address and the accelerator's window, which takes whole words. */
#ifndef BIKE_WINDOW_H
#define BIKE_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* `offset` is a multiple of four. The last word is filled up with zeros. */
void bike_copy_in(uint32_t offset, const uint8_t *source, size_t length);
void bike_copy_out(uint8_t *target, uint32_t offset, size_t length);

#endif
