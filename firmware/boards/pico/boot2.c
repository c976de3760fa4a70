/* Second-stage boot. The boot ROM copies these 252 bytes to RAM, checks their CRC and runs them, so they
 * are one position-independent function. It maps the flash for execution, then enters the image.
 *
 * The Pico's W25Q16JV leaves the factory with quad mode enabled, and is read with command EBh. A flash
 * that does not report quad mode is read with the universal and slower 03h; its status is never written. */
#include "registers.h"

#define VECTORS_IN_FLASH ((const uint32_t *)0x10000100)

#define READ_STATUS_2 0x35u
#define STATUS_2_QUAD_ENABLED 0x02u
#define READ_SERIAL 0x03u
#define READ_QUAD_IO 0xebu
#define MODE_CONTINUOUS 0xa0u

#define READ_WORDS (TO_FIELD(SSI_CTRLR0_DFS_32, 31) | TO_FIELD(SSI_CTRLR0_TMOD, SSI_CTRLR0_TMOD_EEPROM_READ))
#define ADDRESS_BITS(bits) TO_FIELD(SSI_SPI_CTRLR0_ADDR_L, (bits) / 4)
#define BYTE_COMMAND TO_FIELD(SSI_SPI_CTRLR0_INST_L, SSI_SPI_CTRLR0_INST_L_8B)
#define QUAD_FRAME (ADDRESS_BITS(32) | TO_FIELD(SSI_SPI_CTRLR0_WAIT_CYCLES, 4))

/* Offsets from a base that the compiler cannot see through take less room than a literal for each address. */
#define OPAQUE(base) __asm__("" : "+l"(base))
#define SSI(reg) ssi[&(reg) - &SSI_CTRLR0]

__attribute__((always_inline)) static inline void transfer(volatile uint32_t *ssi, uint32_t first,
                                                           uint32_t second)
{
    SSI(SSI_DR0) = first;
    SSI(SSI_DR0) = second;
    for (uint32_t polls = 1u << 16; polls; polls--) {
        if ((SSI(SSI_SR) & (SSI_SR_TFE | SSI_SR_BUSY)) == SSI_SR_TFE) {
            break;
        }
    }
}

__attribute__((section(".boot2"), used, noreturn)) static void boot2(void)
{
    volatile uint32_t *pads = &PADS_QSPI_GPIO_QSPI_SCLK, *ssi = &SSI_CTRLR0;
    OPAQUE(pads);
    OPAQUE(ssi);

    /* A strong, fast clock edge and no input hysteresis on the four data pads that follow it. */
    pads[0] = TO_FIELD(PADS_QSPI_GPIO_QSPI_SCLK_DRIVE, PADS_QSPI_GPIO_QSPI_SCLK_DRIVE_8MA) |
              PADS_QSPI_GPIO_QSPI_SCLK_SLEWFAST;
    uint32_t data_pad = pads[1] & ~PADS_QSPI_GPIO_QSPI_SD0_SCHMITT;
    pads[1] = data_pad;
    pads[2] = data_pad;
    pads[3] = data_pad;
    pads[4] = data_pad;

    SSI(SSI_SSIENR) = 0;
    SSI(SSI_BAUDR) = 2; /* 62.5 MHz once the PLL runs */
    SSI_RX_SAMPLE_DLY = 1;
    SSI(SSI_CTRLR0) = TO_FIELD(SSI_CTRLR0_DFS_32, 7);
    SSI(SSI_SSIENR) = 1;
    transfer(ssi, READ_STATUS_2, READ_STATUS_2);
    (void)SSI(SSI_DR0);
    uint32_t status = SSI(SSI_DR0);
    SSI(SSI_SSIENR) = 0;

    SSI(SSI_CTRLR1) = 0;
    if (status == STATUS_2_QUAD_ENABLED) {
        /* One read with its command puts the flash in continuous mode; later reads send only the address. */
        SSI(SSI_CTRLR0) = READ_WORDS | TO_FIELD(SSI_CTRLR0_SPI_FRF, SSI_CTRLR0_SPI_FRF_QUAD);
        SSI_SPI_CTRLR0 =
            QUAD_FRAME | BYTE_COMMAND | TO_FIELD(SSI_SPI_CTRLR0_TRANS_TYPE, SSI_SPI_CTRLR0_TRANS_TYPE_1C2A);
        SSI(SSI_SSIENR) = 1;
        transfer(ssi, READ_QUAD_IO, MODE_CONTINUOUS);
        SSI(SSI_SSIENR) = 0;
        SSI_SPI_CTRLR0 = QUAD_FRAME | TO_FIELD(SSI_SPI_CTRLR0_XIP_CMD, MODE_CONTINUOUS) |
                         TO_FIELD(SSI_SPI_CTRLR0_TRANS_TYPE, SSI_SPI_CTRLR0_TRANS_TYPE_2C2A);
    } else {
        SSI(SSI_BAUDR) = 4; /* 03h is limited to 50 MHz */
        SSI(SSI_CTRLR0) = READ_WORDS;
        SSI_SPI_CTRLR0 = ADDRESS_BITS(24) | BYTE_COMMAND | TO_FIELD(SSI_SPI_CTRLR0_XIP_CMD, READ_SERIAL);
    }
    SSI(SSI_SSIENR) = 1;

    PPB_VTOR = (uint32_t)VECTORS_IN_FLASH;
    const volatile uint32_t *vectors = VECTORS_IN_FLASH;
    __asm__ volatile("msr msp, %0\n\tbx %1" : : "l"(vectors[0]), "l"(vectors[1]));
    __builtin_unreachable();
}
