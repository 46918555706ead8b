ENTRY(_start)

/* The first segment is the ROM's contents. */
PHDRS { rom PT_LOAD; }

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) } > rom :rom
    .data : { *(.data* .sdata*) } > sram :NONE
    .bss (NOLOAD) : { *(.sbss* .bss* COMMON) _bss_end = .; } > sram :NONE
    /DISCARD/ : { *(.eh_frame*) }
}

_ram_start = ORIGIN(sram);
_ram_end = ORIGIN(sram) + LENGTH(sram);
_stack_limit = _ram_end - 2048;

ASSERT(SIZEOF(.data) == 0, "variables must start at zero: nothing copies .data to the RAM")
ASSERT(_bss_end <= _stack_limit, "the variables leave no room for the stack")
