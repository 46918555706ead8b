// The computer's end of the rig's serial line, bit by bit. Its bits are 2% long.
#include <deque>

#include "Vuart_rig.h"

static const double BIT_CYCLES = 8;

static VerilatedContext context;
static Vuart_rig rig{&context};
static std::deque<uint8_t> received;
static long now;

static void tick()
{
    static long started = -1;
    static unsigned frame;
    rig.clk100_0___05Fio = 0;
    rig.eval();
    rig.clk100_0___05Fio = 1;
    rig.eval();
    now++;

    const bool line = rig.uart_0___05Ftx___05Fio;
    if (started < 0 && !line)
        started = now, frame = 0;
    if (started >= 0 && (now - started) % long(BIT_CYCLES) == BIT_CYCLES / 2) {
        const int bit = (now - started) / BIT_CYCLES;
        frame |= line << bit;
        if (bit == 9 && line)
            received.push_back(frame >> 1);
        if (bit == 9)
            started = -1;
    }
}

extern "C" {

void rest(long cycles)
{
    while (cycles--)
        tick();
}

void press_reset()
{
    rig.uart_0___05Frx___05Fio = 1;
    for (int released = 0; released < 2; released++) {
        rig.rst_0___05Fio = released;
        rest(10);
    }
}

void send_byte(int byte)
{
    const unsigned frame = byte << 1 | 1 << 9;
    for (int cycle = 0, bit; (bit = cycle / (1.02 * BIT_CYCLES)) < 10; cycle++) {
        rig.uart_0___05Frx___05Fio = frame >> bit & 1;
        tick();
    }
}

int receive_byte()
{
    for (int left = 100 * BIT_CYCLES; left && received.empty(); left--)
        tick();
    if (received.empty())
        return -1;
    const int byte = received.front();
    received.pop_front();
    return byte;
}
}
