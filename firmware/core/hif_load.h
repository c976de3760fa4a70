/* Follows the feeder's load, and gives the overcurrent pickups, which may be multiples of it.
 *
 * The load rises within seconds and falls over minutes, like a maximum-demand meter, so load that is lost
 * and comes back is no overload. It stands still during an overcurrent and through an outage.
 *
 * Cold load: for a second after a dead feeder is energised, steady current that all three phases carry is
 * taken as load at once, if it is under a ceiling. A fault that is closed onto still trips, because it is
 * unbalanced, or clips, or is over the ceiling, or is as large as the fault that the feeder last died of. */
#ifndef HIF_LOAD_H
#define HIF_LOAD_H

#include "hif_currents.h"

typedef struct {
    int32_t instant_pickup, inverse_pickup; /* INT32_MAX if off */
    bool cold;                              /* just energised, with no more current than cold load may draw */
    bool steady;                            /* live, and about the same as half a cycle ago */
    int32_t level;                          /* of the heaviest phase */
    int32_t heaviest_before;
    int32_t fault;       /* the highest overcurrent since the feeder last carried steady load */
    int32_t ceiling;     /* of cold load */
    int32_t cold_halves; /* left in which that is accepted */
    int32_t live_halves; /* so far, up to a limit */
} hif_load;

/* Call every half cycle. The state starts zeroed. */
void hif_load_update(hif_load *load, const hif_currents *currents, const hif_settings *settings);

#endif
