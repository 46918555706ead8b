#define DATA_CACHE_BYTES 4096
#define CACHE_LINE_BYTES 32

    .section .text.start, "ax"
    .globl _start
_start:
    la t0, trap
    csrw mtvec, t0
    la sp, _ram_end
    /* All of the RAM, not only .bss: block RAM keeps its secrets through a reset. */
    la t0, _ram_start
    call zero_up_to_sp
    call main

    .balign 4
trap:
    la sp, _ram_end
    la t0, _ram_start
    call zero_up_to_sp
    j on_trap

    .globl scrub_stack_and_cache
scrub_stack_and_cache:
    /* A flush only forgets the lines. Reading as much of the ROM replaces them. */
    .word 0x500F
    la t0, _start + DATA_CACHE_BYTES
    la t1, _start
1:  lw t2, 0(t1)
    addi t1, t1, CACHE_LINE_BYTES
    bne t1, t0, 1b

    la t0, _stack_limit
    /* Falls through. Both t0 and sp are multiples of 16. */
zero_up_to_sp:
    sw zero, 0(t0)
    sw zero, 4(t0)
    sw zero, 8(t0)
    sw zero, 12(t0)
    addi t0, t0, 16
    bltu t0, sp, zero_up_to_sp
    ret
