/* The power-on self-test: the relay must decide on the golden vectors as the host did at build time. */
#ifndef HIF_SELF_TEST_H
#define HIF_SELF_TEST_H

#include "hif_relay.h"

/* Overwrites `relay`. */
bool self_test_passes(hif_relay *relay);

#endif
