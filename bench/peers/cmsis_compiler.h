/* The little of CMSIS-Core that these CMSIS-DSP kernels use; the source archive leaves it out. */
#ifndef CMSIS_COMPILER_H
#define CMSIS_COMPILER_H

#include <arm_acle.h>
#include <stdint.h>

#define __ALIGNED(bytes) __attribute__((aligned(bytes)))
#define __STATIC_INLINE static inline
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __CLZ __builtin_clz

#ifdef __ARM_FEATURE_DSP
#define __SSAT __ssat
#define __SMUAD __smuad
#define __SMLAD __smlad
#define __SMLALD __smlald
#define __QADD __qadd
#define __QSUB __qsub
#else
__STATIC_FORCEINLINE int32_t __SSAT(int32_t value, uint32_t bits)
{
    const int32_t most = (INT32_C(1) << (bits - 1)) - 1;
    return value > most ? most : value < ~most ? ~most : value;
}
#endif

#endif
