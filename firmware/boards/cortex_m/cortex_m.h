/* Register access and the parts of the core that the Cortex-M0+ and Cortex-M4 share. */
#ifndef HIF_CORTEX_M_H
#define HIF_CORTEX_M_H

#include <stdbool.h>
#include <stdint.h>

/* A registers.h names each register PERIPHERAL_REGISTER, each field PERIPHERAL_REGISTER_FIELD and each
 * field value after its field, as the maker's SVD file does. The tests compare them with that file. */
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define FIELD(lsb, width) ((0xffffffffu >> (32 - (width))) << (lsb))
#define INTERRUPT(svd_name, number) (number)

#define LOWEST_BIT(field) ((field) & (0u - (field)))
#define TO_FIELD(field, value) ((uint32_t)(value)*LOWEST_BIT(field))
#define SET_FIELD(reg, field, value) ((reg) = ((reg) & ~(field)) | TO_FIELD(field, value))

#define PPB_SYST_CSR REGISTER(0xe000e010)
#define PPB_SYST_CSR_ENABLE FIELD(0, 1)
#define PPB_SYST_CSR_TICKINT FIELD(1, 1)
#define PPB_SYST_CSR_CLKSOURCE FIELD(2, 1)
#define PPB_SYST_RVR REGISTER(0xe000e014)
#define PPB_SYST_CVR REGISTER(0xe000e018)
#define PPB_NVIC_ISER REGISTER(0xe000e100)
#define PPB_NVIC_ICER REGISTER(0xe000e180)
#define PPB_NVIC_ICPR REGISTER(0xe000e280)
#define PPB_VTOR REGISTER(0xe000ed08)

static inline void interrupts_mask(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}
static inline void interrupts_unmask(void)
{
    __asm__ volatile("cpsie i" ::: "memory");
}

/* Every interrupt keeps the reset priority, so handlers never nest. The stack bound relies on it. */
static inline void interrupt_enable(unsigned irq)
{
    (&PPB_NVIC_ICPR)[irq / 32] = 1u << (irq % 32); /* forget a request from before */
    (&PPB_NVIC_ISER)[irq / 32] = 1u << (irq % 32);
}

static inline void interrupt_disable(unsigned irq)
{
    (&PPB_NVIC_ICER)[irq / 32] = 1u << (irq % 32);
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}

/* Polls until the register's `mask` bits equal `wanted`. Returns false after a bounded number of polls. */
bool wait_for(volatile uint32_t *reg, uint32_t mask, uint32_t wanted);
void wait_cycles(uint32_t at_least);

void tick_start(uint32_t clock_hz);
void tick_interrupt(void);

#endif
