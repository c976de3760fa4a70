/* The trip, alarm and health pins, as HIF_OUTPUT_ bits. */
#ifndef HIF_OUTPUTS_H
#define HIF_OUTPUTS_H

void outputs_set(unsigned outputs);
unsigned outputs_get(void);

#endif
