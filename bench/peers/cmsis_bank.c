/* The same bank from CMSIS-DSP's Q15 decimator and power kernels. The build defines the macros. */
#include "dsp/filtering_functions.h"
#include "dsp/statistics_functions.h"

#if SPECIALISED
/* One translation unit, so the compiler can fold the taps and sizes into a copy of each kernel. */
#include "FilteringFunctions/arm_fir_decimate_fast_q15.c"
#include "StatisticsFunctions/arm_power_q15.c"
#define ENTRY __attribute__((flatten))
#else
#define ENTRY
#endif

enum { LEVELS = 5, TAPS = 8 };

static const q15_t low[TAPS] __ALIGNED(4) = {LOW}, high[TAPS] __ALIGNED(4) = {HIGH};
static q15_t memory[LEVELS][2][TAPS + BLOCK] __ALIGNED(4);
static q15_t streams[LEVELS + 1][BLOCK] __ALIGNED(4), details[BLOCK / 2] __ALIGNED(4);
static q63_t squares[LEVELS + 1];

__STATIC_FORCEINLINE void add_power(int band, const q15_t *values, uint32_t count)
{
    q63_t power;
    arm_power_q15(values, count, &power);
    squares[band] += power;
}

__STATIC_FORCEINLINE void run_level(int level)
{
    const arm_fir_decimate_instance_q15 low_pass = {2, TAPS, low, memory[level][0]};
    const arm_fir_decimate_instance_q15 high_pass = {2, TAPS, high, memory[level][1]};
    arm_fir_decimate_fast_q15(&low_pass, streams[level], streams[level + 1], BLOCK >> level);
    arm_fir_decimate_fast_q15(&high_pass, streams[level], details, BLOCK >> level);
    add_power(level, details, BLOCK >> (level + 1));
}

int16_t *bank_start(void)
{
    return streams[0];
}

ENTRY void bank_push(void)
{
    run_level(0);
    run_level(1);
    run_level(2);
    run_level(3);
    run_level(4);
    add_power(LEVELS, streams[LEVELS], BLOCK >> LEVELS);
}

/* The taps have a gain of one, so each level halves the energy. The unit is that of hif_bank_take. */
void bank_take(uint64_t *energy)
{
    for (int band = 0; band <= LEVELS; band++) {
        energy[band] = (uint64_t)squares[band] << (8 + (band < LEVELS ? band + 1 : LEVELS));
        squares[band] = 0;
    }
}
