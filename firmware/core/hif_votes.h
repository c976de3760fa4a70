/* Turning a classifier's weights or scores into votes. Order is kept, and equal inputs get equal votes. */
#ifndef HIF_VOTES_H
#define HIF_VOTES_H

#include "hif_model.h"

/* Each class's share of the weights, rounded down. They add up to more than 0 and less than 2^32. */
void hif_share(const uint32_t weights[HIF_CLASSES], uint16_t votes[HIF_CLASSES]);

/* Shares of 2^(score / 4096), within 0.1% of the whole. Scores lie within +-2^30. */
void hif_softmax(const int32_t scores[HIF_CLASSES], uint16_t votes[HIF_CLASSES]);

/* The class with the highest vote, and the lowest of those that tie. */
static inline uint8_t hif_winner(const uint16_t votes[HIF_CLASSES])
{
    unsigned winner = 0, highest = votes[0];
    for (unsigned label = 1; label < HIF_CLASSES; label++) {
        if (votes[label] > highest) {
            highest = votes[label];
            winner = label;
        }
    }
    return (uint8_t)winner;
}

#endif
