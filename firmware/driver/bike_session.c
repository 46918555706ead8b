#include "bike_session.h"

#include "bike_port.h"

static bool blocked;

/* The driver's only wait. A poll takes at least one of the accelerator's cycles. */
static bike_status await_idle(uint32_t cycles)
{
    /* A bus may be quick enough to read the status before it shows the latest write. */
    (void)bike_read_register(BIKE_REG_STATUS);
    for (uint32_t polls = 2 * cycles; polls; polls--) {
        if (!(bike_read_register(BIKE_REG_STATUS) & BIKE_STATUS_BUSY))
            return BIKE_OK;
    }
    return BIKE_ERR_TIMEOUT;
}

static bike_status await_result(uint32_t cycles)
{
    if (await_idle(cycles) != BIKE_OK)
        return BIKE_ERR_TIMEOUT;
    const uint32_t flags = bike_read_register(BIKE_REG_STATUS);
    if (flags & BIKE_STATUS_BAD_COMMAND)
        return BIKE_ERR_COMMAND;
    return flags & BIKE_STATUS_BAD_KEY ? BIKE_ERR_KEY : BIKE_OK;
}

bike_status bike_begin(void)
{
    if (blocked)
        return BIKE_ERR_SELF_TEST;
    if (bike_read_register(BIKE_REG_VERSION) < BIKE_INTERFACE_VERSION ||
        (bike_read_register(BIKE_REG_BLOCK) & BIKE_BLOCK_R) != BIKE_R ||
        bike_read_register(BIKE_REG_WEIGHTS) != (BIKE_D | BIKE_T << BIKE_WEIGHTS_T_SHIFT))
        return BIKE_ERR_MISMATCH;
    /* After a reset it is still wiping itself. */
    return await_idle(BIKE_WIPE_CYCLES) == BIKE_OK ? BIKE_OK : BIKE_ERR_BUSY;
}

bike_status bike_run(const uint32_t *program, size_t commands, uint32_t cycles)
{
    for (size_t i = 0; i < commands; i++)
        bike_write_register(BIKE_REG_COMMAND, program[i]);
    return await_result(cycles);
}

bike_status bike_operate(uint32_t operation, uint32_t cycles)
{
    bike_write_register(BIKE_REG_OPERATION, operation);
    return await_result(cycles);
}

bike_status bike_end(bike_status status)
{
    bike_write_register(BIKE_REG_CONTROL, BIKE_CONTROL_WIPE);
    return await_idle(BIKE_WIPE_CYCLES) == BIKE_OK ? status : BIKE_ERR_TIMEOUT;
}

bike_status bike_forget(void)
{
    bike_write_register(BIKE_REG_CONTROL, BIKE_CONTROL_FORGET);
    return await_idle(BIKE_WIPE_CYCLES);
}

void bike_block(void)
{
    blocked = true;
}
