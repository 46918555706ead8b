/* How the driver reaches the accelerator in this SoC. Another platform replaces this file. */
#ifndef BIKE_PORT_H
#define BIKE_PORT_H

#include <stdbool.h>
#include <stddef.h>

#include "machine.h"
#include "mem.h"

static inline uint32_t bike_read_register(uint32_t offset)
{
    return MMIO(CSR_BIKE_BASE + offset);
}

static inline void bike_write_register(uint32_t offset, uint32_t value)
{
    MMIO(CSR_BIKE_BASE + offset) = value;
}

static inline uint32_t bike_read_window(uint32_t offset)
{
    return MMIO(BIKE_WINDOW_BASE + offset);
}

static inline void bike_write_window(uint32_t offset, uint32_t value)
{
    MMIO(BIKE_WINDOW_BASE + offset) = value;
}

/* Optional. Each writes `words` words, word i being source[i + 1] << bits joined with
 * source[i] >> (32 - bits), or returns false and leaves the copy to the CPU. */
#define BIKE_PORT_HAS_DMA
bool bike_dma_in(uint32_t offset, const uint8_t *source, size_t words, unsigned bits);
bool bike_dma_out(uint8_t *target, uint32_t offset, size_t words, unsigned bits);

#endif
