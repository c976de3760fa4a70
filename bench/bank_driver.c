/* Entry points for running the bank alone. peers/cmsis_bank.c has the first three too. */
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

/* A whole stream, with a take after each run of blocks. */
void bank_stream(const int16_t *samples, const int32_t *runs, int32_t run_count, uint64_t *energies)
{
    int16_t *const input = bank_start();
    for (int32_t run = 0; run < run_count; run++) {
        for (int32_t block = 0; block < runs[run]; block++) {
            for (int i = 0; i < HIF_BANK_BLOCK; i++) {
                input[i] = *samples++;
            }
            bank_push();
        }
        bank_take(energies + run * HIF_BANK_BANDS);
    }
}
