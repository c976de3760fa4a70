/* CRC-32 as in zlib and Ethernet. */
#ifndef HIF_CRC32_H
#define HIF_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, which is 0 for no bytes. */
uint32_t crc32_extend(uint32_t crc, const void *bytes, size_t count);

#endif
