/* The frame of every call: begin, run, and end with a wipe. Internal to the driver. */
#ifndef BIKE_SESSION_H
#define BIKE_SESSION_H

#include "bike.h"

/* Unless this gives BIKE_OK, the accelerator must be left alone. */
bike_status bike_begin(void);

/* Queues commands and awaits their end, which `cycles` predicts. */
bike_status bike_run(const uint32_t *program, size_t commands, uint32_t cycles);

/* The same for one of the sequencer's operations. */
bike_status bike_operate(uint32_t operation, uint32_t cycles);

/* Wipes. Returns `status`, unless the wipe does not end. */
bike_status bike_end(bike_status status);

/* Makes bike_begin fail from now on. */
void bike_block(void);

#endif
