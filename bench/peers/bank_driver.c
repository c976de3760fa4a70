/* Entry points for counting our bank. cmsis_bank.c has the same three. */
#include "hif_bank.h"

static hif_bank bank;

int16_t *bank_start(void)
{
    hif_bank_init(&bank);
    return hif_bank_input(&bank);
}

void bank_push(void)
{
    hif_bank_push(&bank);
}

void bank_take(uint64_t *energy)
{
    hif_bank_take(&bank, energy);
}
