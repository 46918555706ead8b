/* Stands in for the SoC's peripherals on the host. */
#include <stdint.h>

#define LED_FAULT 4u
#define UART_LOSS_MARK 0xFDu

uint8_t uart_read(void);
void uart_write(uint8_t byte);
static inline void leds_show(uint32_t leds) { (void)leds; }
static inline void flush_caches(void) {}
static inline uint32_t timer_cycles(void) { return 0; }
