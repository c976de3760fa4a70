#include "hif_votes.h"

void hif_share(const uint32_t weights[HIF_CLASSES], uint16_t votes[HIF_CLASSES])
{
    uint32_t total = 0;
    for (int label = 0; label < HIF_CLASSES; label++) {
        total += weights[label];
    }
    int shift = 0;
    while (total >> shift >= 1u << 17) {
        shift++;
    }
    for (int label = 0; label < HIF_CLASSES; label++) {
        const uint32_t weight = weights[label] >> shift;
        votes[label] = weight ? (uint16_t)(weight * HIF_VOTE_ONE / (total >> shift)) : 0;
    }
}

/* 2^(16 - drop / 4096), by straight lines between sixteenths of an octave. */
static uint32_t power_below(uint32_t drop)
{
    static const uint32_t powers[17] = {65536, 62757, 60097, 57549, 55109, 52773, 50535, 48393, 46341,
                                        44376, 42495, 40693, 38968, 37316, 35734, 34219, 32768};
    if (drop >= 16u << 12) {
        return 0;
    }
    const uint32_t *step = &powers[(drop >> 8) & 15];
    return (step[0] - (((step[0] - step[1]) * (drop & 255)) >> 8)) >> (drop >> 12);
}

void hif_softmax(const int32_t scores[HIF_CLASSES], uint16_t votes[HIF_CLASSES])
{
    int32_t best = scores[0];
    for (int label = 0; label < HIF_CLASSES; label++) {
        best = scores[label] > best ? scores[label] : best;
    }
    uint32_t weights[HIF_CLASSES];
    for (int label = 0; label < HIF_CLASSES; label++) {
        weights[label] = power_below((uint32_t)best - (uint32_t)scores[label]);
    }
    hif_share(weights, votes);
}
