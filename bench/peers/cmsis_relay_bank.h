/* Stands in for hif_bank.h. Samples wait until the energies are taken, once a line cycle, because
 * CMSIS-DSP is cheaper on long blocks. */
#ifndef HIF_BANK_H
#define HIF_BANK_H

#include <stdint.h>

#define HIF_BANK_BLOCK 64
#define HIF_BANK_BANDS 6
#define HIF_BANK_FRACTION_BITS 8

enum { BANK_LEVELS = HIF_BANK_BANDS - 1, BANK_TAPS = 8, BANK_WAITING = 12 * HIF_BANK_BLOCK };

typedef struct {
    uint32_t waiting;
    int16_t samples[BANK_WAITING];
    int16_t memory[BANK_LEVELS][2][BANK_TAPS + BANK_WAITING];
} hif_bank;

static inline void hif_bank_init(hif_bank *bank)
{
    bank->waiting = 0;
}

static inline int16_t *hif_bank_input(hif_bank *bank)
{
    return bank->samples + bank->waiting;
}

static inline void hif_bank_push(hif_bank *bank)
{
    bank->waiting += HIF_BANK_BLOCK;
}

void hif_bank_take(hif_bank *bank, uint64_t energy[HIF_BANK_BANDS]);

#endif
