#include "bike_port.h"

/* Shorter copies are not worth the flush that follows a copy out. */
#define MIN_WORDS 16u

static bool copy(const uint8_t *ram, uint32_t offset, size_t words, unsigned bits, uint32_t to_ram)
{
    /* The DMA cannot reach a key in the ROM. */
    if (words < MIN_WORDS || (uintptr_t)ram - SRAM_BASE >= SRAM_SIZE)
        return false;

    __asm__ volatile("" ::: "memory");
    MMIO(CSR_DMA_RAM_ADDR) = (uintptr_t)ram;
    MMIO(CSR_DMA_JOB_ADDR) = offset / 4 << DMA_JOB_WINDOW_OFFSET | words << DMA_JOB_WORDS_OFFSET |
                             bits / 8 << DMA_JOB_SHIFT_OFFSET | to_ram << DMA_JOB_TO_RAM_OFFSET;
    /* Nothing can stall it: it is done in `words` + 7 cycles, and a poll takes several. */
    for (size_t polls = words; polls && MMIO(CSR_DMA_BUSY_ADDR); polls--) {
    }
    if (to_ram)
        flush_data_cache();
    return true;
}

bool bike_dma_in(uint32_t offset, const uint8_t *source, size_t words, unsigned bits)
{
    return copy(source, offset, words, bits, 0);
}

bool bike_dma_out(uint8_t *target, uint32_t offset, size_t words, unsigned bits)
{
    return copy(target, offset, words, bits, 1);
}
