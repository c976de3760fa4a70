#include "hif_fault_earth.h"

#define RISING_BINS 6 /* a CT takes about this long to saturate */
#define RISING_WEIGHT 16
#define BIN_PARTS 16
#define EARTHED_LAG (5 * BIN_PARTS / 2) /* 28 degrees */
#define RAIL (HIF_CLIPPED >> 8)

/* Bins are counted back from the newest, and scaled down so that sums over two cycles fit. */
static int32_t bin(const hif_sampler *sampler, int channel, int back)
{
    return sampler->bins[channel][(sampler->closed - 1 - (uint32_t)back) % HIF_KEPT_BINS] >> 8;
}

static int32_t added(const hif_sampler *sampler, int channel, int back)
{
    return bin(sampler, channel, back) - bin(sampler, channel, back + 2 * HIF_BINS);
}

static int32_t larger(int32_t a, int32_t b)
{
    return hif_max(hif_abs(a), hif_abs(b));
}

/* The smaller size of two values of one sign; otherwise not above zero. */
static int32_t alike(int32_t a, int32_t b)
{
    return hif_max(hif_min(a, b), hif_min(-a, -b));
}

/* A bin next to a clipped one may hold some clipped samples. */
static bool is_clipped(const hif_sampler *sampler, int p, int q, int back)
{
    const int32_t size = larger(bin(sampler, p, back), bin(sampler, q, back));
    return size >= RAIL || (size > RAIL - RAIL / 16 &&
                            (larger(bin(sampler, p, back + 1), bin(sampler, q, back + 1)) >= RAIL ||
                             larger(bin(sampler, p, back - 1), bin(sampler, q, back - 1)) >= RAIL));
}

/* A current that drops within the first bins of a fault has met saturation early. */
static bool is_dropping(const hif_sampler *sampler, int channel, int back, int32_t peak)
{
    return hif_abs(added(sampler, channel, back)) - hif_abs(added(sampler, channel, back - 1)) > peak / 8;
}

/* Both currents move steeply, steadily and oppositely, which the output of a saturated CT does not. */
static bool is_crossing(const hif_sampler *sampler, int p, int q, int back, int32_t peak)
{
    const int32_t into_p = added(sampler, p, back) - added(sampler, p, back + 1);
    const int32_t out_p = added(sampler, p, back - 1) - added(sampler, p, back);
    const int32_t into_q = added(sampler, q, back + 1) - added(sampler, q, back);
    const int32_t out_q = added(sampler, q, back) - added(sampler, q, back - 1);
    const int32_t least = hif_min(alike(into_p, out_p), hif_min(alike(into_p, into_q), alike(into_p, out_q)));
    return least > peak / 8 && 2 * least > hif_max(larger(into_p, out_p), larger(into_q, out_q));
}

/* How far apart the two currents last rose through `level` with opposite signs, in parts of a bin. */
static int32_t rising_lag(const hif_sampler *sampler, int p, int q, int oldest, int32_t level)
{
    int32_t lag = 0, risen_at[2] = {0, 0}, signs[2] = {0, 0};
    for (int back = oldest; back >= 0; back--) {
        for (int side = 0; side < 2; side++) {
            const int32_t value = bin(sampler, side ? q : p, back), sign = value < 0 ? -1 : 1;
            const int32_t now = sign * value, before = sign * bin(sampler, side ? q : p, back + 1);
            if (now >= level && before < level) {
                risen_at[side] = back * BIN_PARTS + (now - level) * BIN_PARTS / (now - before);
                signs[side] = sign;
                lag = signs[!side] == -sign ? hif_abs(risen_at[0] - risen_at[1]) : lag;
            }
        }
    }
    return lag;
}

/* Saturation cuts a half wave short, but the next one starts on time. So without earth the two currents rise
 * together, if the fault is large enough for the load not to shift them. */
static bool rises_apart(const hif_sampler *sampler, int p, int q, int oldest)
{
    int32_t peak = 0, load = 0;
    for (int back = oldest; back >= 0; back--) {
        const int earlier = back + 2 * HIF_BINS;
        peak = hif_max(peak, larger(bin(sampler, p, back), bin(sampler, q, back)));
        load = hif_max(load, larger(bin(sampler, p, earlier), bin(sampler, q, earlier)));
    }
    return peak >= hif_min(4 * load, RAIL) && rising_lag(sampler, p, q, oldest, peak / 2) > EARTHED_LAG;
}

/* The residual input has a CT of its own, which a fault between phases leaves alone. Gives 1 or 0, or -1
 * if that input is not wired or had no range left. */
static int residual_input_verdict(const hif_sampler *sampler, const hif_settings *settings, int32_t peak)
{
    if (HIF_RESIDUAL_CHANNEL < 0 || settings->residual_gain == 0) {
        return -1;
    }
    const int channel = hif_max(HIF_RESIDUAL_CHANNEL, 0);
    int32_t before = 0, change = 0, clipped = 0;
    for (int back = 0; back < HIF_BINS; back++) {
        before = hif_max(before, hif_abs(bin(sampler, channel, back + 2 * HIF_BINS)));
        change = hif_max(change, hif_abs(added(sampler, channel, back)));
        clipped += hif_abs(bin(sampler, channel, back)) >= RAIL;
    }
    if (before == 0 || before > RAIL / 2) {
        return -1;
    }
    return clipped > HIF_BINS / 8 || hif_mul_q15(change, settings->residual_gain >> 1) > peak / 12;
}

bool hif_fault_is_earthed(const hif_sampler *sampler, const hif_settings *settings, int sound_phase,
                          int halves)
{
    const int p = sound_phase == 0, q = sound_phase == 2 ? 1 : 2, oldest = halves * HIF_HALF_BINS - 2;
    int32_t peak = 0;
    for (int back = oldest; back >= 0; back--) {
        peak = hif_max(peak, larger(added(sampler, p, back), added(sampler, q, back)));
    }
    const int verdict = residual_input_verdict(sampler, settings, peak);
    if (verdict >= 0) {
        return verdict;
    }

    int back = oldest, rising = RISING_BINS;
    while (larger(added(sampler, p, back), added(sampler, q, back)) < peak / 16) {
        back--;
    }
    int32_t earth = 0, fault = 2 * peak; /* so that a few small bins decide nothing */
    for (; back > 0; back--) {
        if (is_clipped(sampler, p, q, back)) {
            rising = 0;
            continue;
        }
        if (rising < RISING_BINS &&
            (is_dropping(sampler, p, back, peak) || is_dropping(sampler, q, back, peak))) {
            rising = 0;
        }
        const int32_t weight = rising-- > 0 ? RISING_WEIGHT : is_crossing(sampler, p, q, back, peak);
        const int32_t extra_p = added(sampler, p, back), extra_q = added(sampler, q, back);
        earth += weight * hif_abs(extra_p + extra_q + added(sampler, sound_phase, back));
        fault += weight * larger(extra_p, extra_q);
    }
    return earth > fault / 14 || rises_apart(sampler, p, q, oldest);
}
