#include "noise.h"

#include "machine.h"

#define FLAG(name) (1u << CSR_ENTROPY_STATUS_##name##_OFFSET)

/* Some 20 ms, in which even a source of 100,000 samples a second passes its start-up test. */
#define MAX_POLLS 200000u

static noise_health health;

static void fail(noise_health cause)
{
    if (health == NOISE_HEALTHY)
        health = cause;
    leds_show(LED_FAULT);
}

static bool await(uint32_t flag)
{
    for (uint32_t polls = MAX_POLLS; polls; polls--) {
        if (MMIO(CSR_ENTROPY_STATUS_ADDR) & flag)
            return true;
    }
    fail(NOISE_SILENT);
    return false;
}

noise_health noise_check(void)
{
    if (health == NOISE_HEALTHY && await(FLAG(STARTED))) {
        const uint32_t status = MMIO(CSR_ENTROPY_STATUS_ADDR);
        if (status & FLAG(STUCK))
            fail(NOISE_STUCK);
        if (status & FLAG(BIASED))
            fail(NOISE_BIASED);
    }
    return health;
}

bool noise_read(uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!await(FLAG(AVAILABLE)))
            return false;
        words[i] = MMIO(CSR_ENTROPY_SAMPLES_ADDR);
    }
    return true;
}
