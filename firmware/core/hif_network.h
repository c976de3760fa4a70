/* Layers of a neural network with 8-bit weights and activations. The caller owns every buffer.
 *
 * Tensors are int8_t [height][width][channel]. A unit sums its bias and at most 4096 products in int32_t,
 * which cannot overflow for a bias within 2^30. The sum is scaled in 64 bits and rounded half up.
 * After ReLU or the sigmoid, -128 stands for zero. Logits count 1/256 of a doubling of the odds. */
#ifndef HIF_NETWORK_H
#define HIF_NETWORK_H

#include "hif_model.h"

/* For a unit, `offset` is added before scaling. For an input it is subtracted. */
typedef struct {
    int32_t offset, multiplier, shift;
} hif_scaling;

typedef struct {
    int height, width, channels;
} hif_shape;

typedef enum { HIF_RELU, HIF_SIGMOID, HIF_LOGITS } hif_activation;

/* A dense layer is one whose kernel covers its input. */
typedef struct {
    hif_shape input;
    int kernel_height, kernel_width, padding_height, padding_width, padding_value, units;
    hif_activation activation;
    const int8_t *weights; /* [unit][kernel_height][kernel_width][channel] */
    const hif_scaling *scalings;
} hif_layer;

/* Features to the first tensor, with one scaling for each channel. INT32_MIN, a missing value, gives 0. */
void hif_network_input(const hif_feature *features, const hif_scaling *scalings, int channels, int8_t *out);

/* `window` has room for one unit's weights. `out` is int32_t for HIF_LOGITS, and else int8_t. */
void hif_network_convolve(const hif_layer *layer, const int8_t *in, int8_t *window, void *out);

/* The largest value of each whole tile. */
void hif_network_pool(const hif_shape *input, int tile_height, int tile_width, const int8_t *in, int8_t *out);

/* Softmax, each vote within 0.05% of HIF_VOTE_ONE. Returns the first class with the most votes. */
uint16_t hif_network_vote(const int32_t logits[HIF_CLASSES], uint16_t votes[HIF_CLASSES]);

#endif
