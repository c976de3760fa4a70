/* RP2040 with 2 MiB of flash. A miss in the flash cache costs about 100 cycles, so code runs from RAM unless
 * it is listed below: start-up, the serial protocol, and most of what runs once for each decision. */
/* The regions are oversize so that a large model links; the builder then refuses it with its true size. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 16M
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16M
}

ENTRY(reset_handler)
stack_top = ORIGIN(RAM) + 256K;

SECTIONS
{
    .boot2 : {
        KEEP(*(.boot2))
        boot2_end = .;
        . = ALIGN(256);
    } > FLASH

    /* The vectors come first: boot2 reads their flash copy, and the running core their RAM copy. */
    .data : {
        data_start = .;
        KEEP(*(.vectors))
        *(EXCLUDE_FILE(*startup.o *clocks.o *pins.o *watchdog.o *main.o *self_test.o *playback.o *test_mode.o
                       *link.o *framing.o *crc32.o *sample_coding.o *event_log.o *classifier.o *features.o
                       *fault_type.o *arcing.o *overcurrent.o *protection.o *spell.o *input_check.o *event.o
                       *change.o *meter.o *bands.o *model.o)
          .text*)
        *(EXCLUDE_FILE(*self_test.o *playback.o *classifier.o *model.o) .rodata*)
        *(.data*)
        . = ALIGN(8);
        data_end = .;
    } > RAM AT > FLASH
    data_in_flash = LOADADDR(.data);

    .text : { *(.text* .rodata*) } > FLASH

    .bss (NOLOAD) : {
        bss_start = .;
        *(.bss* COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > RAM

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .debug*) }
}

ASSERT(boot2_end <= ORIGIN(FLASH) + 252, "boot2 must leave 4 of its 256 bytes for the CRC")
