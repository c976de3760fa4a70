#include "outputs.h"

#include "board.h"
#include "hif_relay.h"

static unsigned driven;

void outputs_set(unsigned outputs)
{
    driven = outputs;
    board_set_outputs(outputs & HIF_OUTPUT_TRIP, outputs & HIF_OUTPUT_ALARM, outputs & HIF_OUTPUT_HEALTHY);
}

unsigned outputs_get(void)
{
    return driven;
}
