/* Compilers emit calls to these for struct copies and clears, and the image has no C library. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;

void *memcpy(void *restrict to, const void *restrict from, size_t count);
void *memmove(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);

/* Stores are volatile so that no compiler turns these loops back into calls. */
void *memcpy(void *restrict to, const void *restrict from, size_t count)
{
    size_t done = 0;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
        volatile word *next_to = to;
        const word *next_from = from;
#pragma GCC unroll 4
        for (size_t words = count / sizeof(word); words; words--) {
            *next_to++ = *next_from++;
        }
        done = count - count % sizeof(word);
    }
    for (; done < count; done++) {
        ((volatile char *)to)[done] = ((const char *)from)[done];
    }
    return to;
}

/* Rare and short, so a byte at a time. */
void *memmove(void *to, const void *from, size_t count)
{
    for (size_t done = 0; done < count; done++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? done : count - 1 - done;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int value, size_t count)
{
    size_t done = 0;
    if ((uintptr_t)to % sizeof(word) == 0) {
        for (; done + sizeof(word) <= count; done += sizeof(word)) {
            *(volatile word *)((char *)to + done) = (uint8_t)value * 0x01010101u;
        }
    }
    for (; done < count; done++) {
        ((volatile char *)to)[done] = (char)value;
    }
    return to;
}
