/* STM32F405 and STM32F407. Code runs from flash through the ART cache. The DMA cannot reach the
 * core-coupled RAM, so only the 128 KiB of main RAM is used. */
/* The regions are oversize so that a large model links; the builder then refuses it with its true size. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 16M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16M
}

ENTRY(reset_handler)
stack_top = ORIGIN(RAM) + 128K;

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text* .rodata*)
        . = ALIGN(8);
    } > FLASH

    .data : {
        data_start = .;
        *(.data*)
        . = ALIGN(4);
        data_end = .;
    } > RAM AT > FLASH
    data_in_flash = LOADADDR(.data);

    .bss (NOLOAD) : {
        bss_start = .;
        *(.bss* COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > RAM

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .debug*) }
}
