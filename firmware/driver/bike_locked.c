/* A key that stays in the accelerator's vault. */
#include "bike_port.h"
#include "bike_session.h"
#include "bike_window.h"

/* A server core has no vault. */
#ifdef BIKE_KEYGEN_PROGRAM

bool bike_has_locked_key(void)
{
    return bike_read_register(BIKE_REG_STATUS) & BIKE_STATUS_KEY_LOCKED;
}

bike_status bike_keygen_locked(uint8_t *pk, bike_lifetime lifetime, const uint8_t *random)
{
    bike_status status = bike_begin();
    if (status == BIKE_OK && bike_has_locked_key())
        status = BIKE_ERR_LOCKED;
    if (status == BIKE_OK) {
        bike_copy_in(BIKE_AT_VAULT, random, BIKE_KEYPAIR_RANDOM_BYTES);
        status = bike_operate(lifetime == BIKE_UNTIL_FORGOTTEN ? BIKE_OPERATION_KEYGEN_LOCKED
                                                               : BIKE_OPERATION_KEYGEN_ONCE,
                              BIKE_KEYGEN_LOCKED_CYCLES);
        if (status == BIKE_OK)
            bike_copy_out(pk, BIKE_AT_SLOT_PK, BIKE_POLYNOMIAL_BYTES);
        status = bike_end(status);
        /* A key without its public half would only be in the way. */
        if (status != BIKE_OK && bike_forget() != BIKE_OK)
            status = BIKE_ERR_TIMEOUT;
    }
    if (status != BIKE_OK)
        bike_zeroize(pk, BIKE_PUBLIC_KEY_BYTES);
    return status;
}

bike_status bike_decaps_locked(uint8_t *ss, const uint8_t *ct)
{
    bike_status status = bike_begin();
    if (status == BIKE_OK && !bike_has_locked_key())
        status = BIKE_ERR_NO_KEY;
    if (status == BIKE_OK) {
        bike_copy_in(BIKE_AT_SLOT_C0, ct, BIKE_POLYNOMIAL_BYTES);
        bike_copy_in(BIKE_AT_CELL_C1, ct + BIKE_POLYNOMIAL_BYTES, BIKE_SECRET_BYTES);
        status = bike_operate(BIKE_OPERATION_DECAPS_LOCKED, BIKE_DECAPS_LOCKED_CYCLES);
        if (status == BIKE_OK)
            bike_copy_out(ss, BIKE_AT_CELL_SS, BIKE_SECRET_BYTES);
        status = bike_end(status);
    }
    if (status != BIKE_OK)
        bike_zeroize(ss, BIKE_SECRET_BYTES);
    return status;
}

#endif
