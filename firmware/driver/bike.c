/* The KEM: what goes into the accelerator, which commands run, and what comes out. */
#include "bike.h"

#include "bike_port.h"
#include "bike_session.h"
#include "bike_window.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LIST_BYTES (4 * BIKE_D)

/* A server core holds no key, so it lacks these functions. */
#ifdef BIKE_KEYGEN_PROGRAM

static size_t key_bytes(bike_layout layout)
{
    return layout == BIKE_LAYOUT_LIBOQS ? BIKE_LIBOQS_KEY_BYTES : BIKE_REFERENCE_KEY_BYTES;
}

static void read_secret_key(uint8_t *sk, bike_layout layout)
{
    bike_copy_out(sk + key_bytes(layout) - BIKE_SECRET_BYTES, BIKE_AT_CELL_SIGMA,
                  BIKE_SECRET_BYTES);
    if (layout == BIKE_LAYOUT_LIBOQS) {
        bike_copy_out(sk, BIKE_AT_SUPPORT_H0, LIST_BYTES);
        bike_copy_out(sk + LIST_BYTES, BIKE_AT_SUPPORT_H1, LIST_BYTES);
        sk += 2 * LIST_BYTES;
        bike_copy_out(sk + 2 * BIKE_POLYNOMIAL_BYTES, BIKE_AT_SLOT_PK, BIKE_POLYNOMIAL_BYTES);
    }
    bike_copy_out(sk, BIKE_AT_SLOT_H0, BIKE_POLYNOMIAL_BYTES);
    bike_copy_out(sk + BIKE_POLYNOMIAL_BYTES, BIKE_AT_SLOT_H1, BIKE_POLYNOMIAL_BYTES);
}

static void write_secret_key(const uint8_t *sk, bike_layout layout)
{
    bike_copy_in(BIKE_AT_CELL_SIGMA, sk + key_bytes(layout) - BIKE_SECRET_BYTES,
                 BIKE_SECRET_BYTES);
    if (layout == BIKE_LAYOUT_LIBOQS) {
        bike_copy_in(BIKE_AT_SUPPORT_H0, sk, LIST_BYTES);
        bike_copy_in(BIKE_AT_SUPPORT_H1, sk + LIST_BYTES, LIST_BYTES);
        sk += 2 * LIST_BYTES;
    }
    bike_copy_in(BIKE_AT_SLOT_H0, sk, BIKE_POLYNOMIAL_BYTES);
    bike_copy_in(BIKE_AT_SLOT_H1, sk + BIKE_POLYNOMIAL_BYTES, BIKE_POLYNOMIAL_BYTES);
}

bike_status bike_keygen(uint8_t *pk, uint8_t *sk, bike_layout layout, const uint8_t *random)
{
    static const uint32_t program[] = BIKE_KEYGEN_PROGRAM;

    bike_status status = bike_begin();
    if (status == BIKE_OK) {
        bike_copy_in(BIKE_AT_CELL_SEED, random, BIKE_SECRET_BYTES);
        bike_copy_in(BIKE_AT_CELL_SIGMA, random + BIKE_SECRET_BYTES, BIKE_SECRET_BYTES);
        status = bike_run(program, COUNT(program), BIKE_KEYGEN_CYCLES);
        if (status == BIKE_OK) {
            bike_copy_out(pk, BIKE_AT_SLOT_PK, BIKE_POLYNOMIAL_BYTES);
            read_secret_key(sk, layout);
        }
        status = bike_end(status);
    }
    if (status != BIKE_OK) {
        bike_zeroize(pk, BIKE_PUBLIC_KEY_BYTES);
        bike_zeroize(sk, key_bytes(layout));
    }
    return status;
}

#endif

bike_status bike_encaps(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *m)
{
    static const uint32_t program[] = BIKE_ENCAPS_PROGRAM;

    bike_status status = bike_begin();
    if (status == BIKE_OK) {
        bike_copy_in(BIKE_AT_SLOT_PK, pk, BIKE_POLYNOMIAL_BYTES);
        bike_copy_in(BIKE_AT_CELL_M, m, BIKE_SECRET_BYTES);
        status = bike_run(program, COUNT(program), BIKE_ENCAPS_CYCLES);
        if (status == BIKE_OK) {
            bike_copy_out(ct, BIKE_AT_SLOT_C0, BIKE_POLYNOMIAL_BYTES);
            bike_copy_out(ct + BIKE_POLYNOMIAL_BYTES, BIKE_AT_CELL_C1, BIKE_SECRET_BYTES);
            bike_copy_out(ss, BIKE_AT_CELL_SS, BIKE_SECRET_BYTES);
        }
        status = bike_end(status);
    }
    if (status != BIKE_OK) {
        bike_zeroize(ct, BIKE_CIPHERTEXT_BYTES);
        bike_zeroize(ss, BIKE_SECRET_BYTES);
    }
    return status;
}

#ifdef BIKE_KEYGEN_PROGRAM

bike_status bike_decaps(uint8_t *ss, const uint8_t *ct, const uint8_t *sk, bike_layout layout)
{
    static const uint32_t liboqs[] = BIKE_DECAPS_LIBOQS_PROGRAM;
    static const uint32_t reference[] = BIKE_DECAPS_REFERENCE_PROGRAM;

    bike_status status = bike_begin();
    if (status == BIKE_OK) {
        write_secret_key(sk, layout);
        bike_copy_in(BIKE_AT_SLOT_C0, ct, BIKE_POLYNOMIAL_BYTES);
        bike_copy_in(BIKE_AT_CELL_C1, ct + BIKE_POLYNOMIAL_BYTES, BIKE_SECRET_BYTES);
        if (layout == BIKE_LAYOUT_LIBOQS)
            status = bike_run(liboqs, COUNT(liboqs), BIKE_DECAPS_LIBOQS_CYCLES);
        else
            status = bike_run(reference, COUNT(reference), BIKE_DECAPS_REFERENCE_CYCLES);
        if (status == BIKE_OK)
            bike_copy_out(ss, BIKE_AT_CELL_SS, BIKE_SECRET_BYTES);
        status = bike_end(status);
    }
    if (status != BIKE_OK)
        bike_zeroize(ss, BIKE_SECRET_BYTES);
    return status;
}

#endif

bike_status bike_hash(uint8_t *out, const uint8_t *key, const uint8_t *data, size_t length,
                      const uint8_t *label)
{
    static const uint32_t program[] = {BIKE_OP_DERIVE | BIKE_CELL_SS << BIKE_COMMAND_TARGET_SHIFT};

    bike_status status = length <= BIKE_POLYNOMIAL_BYTES ? bike_begin() : BIKE_ERR_LENGTH;
    if (status == BIKE_OK) {
        bike_copy_in(BIKE_AT_CELL_M, key, BIKE_SECRET_BYTES);
        /* The last wipe has supplied the padding. */
        bike_copy_in(BIKE_AT_SLOT_C0, data, length);
        bike_copy_in(BIKE_AT_CELL_C1, label, BIKE_SECRET_BYTES);
        /* An encapsulation ends with this command, so it takes longer. */
        status = bike_run(program, COUNT(program), BIKE_ENCAPS_CYCLES);
        if (status == BIKE_OK)
            bike_copy_out(out, BIKE_AT_CELL_SS, BIKE_SECRET_BYTES);
        status = bike_end(status);
    }
    if (status != BIKE_OK)
        bike_zeroize(out, BIKE_SECRET_BYTES);
    return status;
}

uint32_t bike_core_cycles(void)
{
    return bike_read_register(BIKE_REG_CYCLES);
}

void bike_zeroize(void *buffer, size_t length)
{
    volatile uint8_t *byte = buffer;
    while (length--)
        *byte++ = 0;
}
