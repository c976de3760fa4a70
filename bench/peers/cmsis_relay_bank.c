/* Stands in for hif_bank.c: cmsis_bank.c, for several channels and any number of samples. */
#include "dsp/filtering_functions.h"
#include "dsp/statistics_functions.h"
#include "hif_bank.h"

#if SPECIALISED
#include "FilteringFunctions/arm_fir_decimate_fast_q15.c"
#include "StatisticsFunctions/arm_power_q15.c"
__attribute__((flatten)) void hif_bank_take(hif_bank *bank, uint64_t energy[HIF_BANK_BANDS]);
#endif

static const q15_t low[BANK_TAPS] __ALIGNED(4) = {LOW}, high[BANK_TAPS] __ALIGNED(4) = {HIGH};

void hif_bank_take(hif_bank *bank, uint64_t energy[HIF_BANK_BANDS])
{
    static q15_t streams[2][BANK_WAITING / 2] __ALIGNED(4), details[BANK_WAITING / 2] __ALIGNED(4);
    const q15_t *input = bank->samples;
    q63_t power;
    for (int level = 0; level < BANK_LEVELS; level++) {
        const arm_fir_decimate_instance_q15 low_pass = {2, BANK_TAPS, low, bank->memory[level][0]};
        const arm_fir_decimate_instance_q15 high_pass = {2, BANK_TAPS, high, bank->memory[level][1]};
        const uint32_t count = bank->waiting >> level;
        arm_fir_decimate_fast_q15(&low_pass, input, streams[level & 1], count);
        arm_fir_decimate_fast_q15(&high_pass, input, details, count);
        arm_power_q15(details, count / 2, &power);
        energy[level] = (uint64_t)power << (HIF_BANK_FRACTION_BITS + level + 1);
        input = streams[level & 1];
    }
    arm_power_q15(input, bank->waiting >> BANK_LEVELS, &power);
    energy[BANK_LEVELS] = (uint64_t)power << (HIF_BANK_FRACTION_BITS + BANK_LEVELS);
    memcpy(bank->samples, hif_bank_input(bank), HIF_BANK_BLOCK * sizeof(q15_t));
    bank->waiting = 0;
}
