/* How the driver reaches the accelerator in this SoC. Another platform replaces this file. */
#ifndef BIKE_PORT_H
#define BIKE_PORT_H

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

#endif
