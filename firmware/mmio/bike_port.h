/* How the driver reaches a memory-mapped core. Define one of these when you compile it:
 *
 *   BIKE_BASE    the address of a stand-alone core, as a number or any expression
 *   BIKE_LITEX   for a LiteX SoC with add_bike, whose generated headers have the addresses
 *
 * The core must be mapped as uncached device memory, which keeps accesses in order. Where a plain
 * pointer will not do, also define BIKE_READ32(address) and BIKE_WRITE32(address, value).
 */
#ifndef BIKE_PORT_H
#define BIKE_PORT_H

#include <stdint.h>

#include "bike_hw.h"

#if defined(BIKE_BASE)
#define BIKE_PORT_REGISTERS ((uintptr_t)(BIKE_BASE))
#define BIKE_PORT_WINDOW (BIKE_PORT_REGISTERS + BIKE_WINDOW_BYTES)
#elif defined(BIKE_LITEX)
#include <generated/csr.h>
#include <generated/mem.h>
#define BIKE_PORT_REGISTERS ((uintptr_t)CSR_BIKE_BASE)
#define BIKE_PORT_WINDOW ((uintptr_t)BIKE_WINDOW_BASE)
#else
#error "Define BIKE_BASE as the core's address, for example with -DBIKE_BASE=0x44A00000"
#endif

#ifndef BIKE_READ32
#define BIKE_READ32(address) (*(volatile const uint32_t *)(address))
#endif
#ifndef BIKE_WRITE32
#define BIKE_WRITE32(address, value) (*(volatile uint32_t *)(address) = (value))
#endif

static inline uint32_t bike_read_register(uint32_t offset)
{
    return BIKE_READ32(BIKE_PORT_REGISTERS + offset);
}

static inline void bike_write_register(uint32_t offset, uint32_t value)
{
    BIKE_WRITE32(BIKE_PORT_REGISTERS + offset, value);
}

static inline uint32_t bike_read_window(uint32_t offset)
{
    return BIKE_READ32(BIKE_PORT_WINDOW + offset);
}

static inline void bike_write_window(uint32_t offset, uint32_t value)
{
    BIKE_WRITE32(BIKE_PORT_WINDOW + offset, value);
}

#endif
