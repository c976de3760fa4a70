/* RP2040 with 2 MiB of flash. A miss in the flash cache costs about 100 cycles, so interrupt handlers,
 * the code that touches every sample and the shared arithmetic run from RAM. So does enough of the work of
 * each line cycle for the rest to fit the 16 KiB cache. Start-up code stays in flash. */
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
        *bank.o(.text*)
        *sampler.o(.text*)
        *blocks.o(.text*)
        *relay.o(.text.hif_step .text.hif_block)
        *feeder.o(.text*)
        *series.o(.text*)
        *change.o(.text*)
        *common.o(.text*)
        *pulses.o(.text*)
        *spectrum.o(.text.*_measure .text.*_distortion .text.*_crest .rodata*)
        *math.o(.text* .rodata*)
        *adc_input.o(.text*)
        *recorder.o(.text.recorder_add)
        *service.o(.text.service_poll .text.drive_outputs)
        *uptime.o(.text*)
        *adc.o(.text.adc_interrupt .text.adc_lost_sample)
        *uart.o(.text.uart_interrupt .text.uart_send)
        *serial.o(.text*)
        *tick.o(.text.tick_interrupt .text.board_cycles)
        *idle.o(.text*)
        *memory.o(.text*)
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
