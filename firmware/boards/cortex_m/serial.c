#include "serial.h"

#include "drivers.h"

serial_rings serial;

size_t board_serial_read(uint8_t *bytes, size_t capacity)
{
    uint32_t read = serial.read;
    size_t waiting = serial.received - read;
    size_t count = waiting < capacity ? waiting : capacity;
    for (size_t i = 0; i < count; i++) {
        bytes[i] = serial.rx[(read + i) % BOARD_RX_BYTES];
    }
    serial.read = read + count;
    return count;
}

size_t board_serial_write(const uint8_t *bytes, size_t count)
{
    uint32_t written = serial.written;
    size_t room = BOARD_TX_BYTES - (written - serial.sent);
    if (count > room) {
        count = room;
    }
    for (size_t i = 0; i < count; i++) {
        serial.tx[(written + i) % BOARD_TX_BYTES] = bytes[i];
    }
    serial.written = written + count;
    interrupts_mask();
    uart_send();
    interrupts_unmask();
    return count;
}

uint32_t board_serial_overruns(void)
{
    return serial.overruns;
}
