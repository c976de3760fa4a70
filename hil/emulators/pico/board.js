// A Pico on a bench: codes on its analog pins, a probe on its outputs, and a wire on its UART.
import { GPIOPinState } from 'rp2040js';
import { RAM, STACK_TOP, UNTOUCHED, bootChip } from './chip.js';
import { countFlashMisses } from './flash_cache.js';
import { createTranslator } from './translator.js';

const OUTPUT_PINS = [2, 3, 4];
const BAUD = 921600;
const FIFO_BYTES = 32;
const BRANCH_TO_SELF = 0xe7fe;

export class Board {
  toChip = [];
  fromChip = [];
  // Each is [seconds, frames sampled, trip, alarm, healthy].
  pins = [];
  resets = [];
  // Running totals, as each frame was sampled.
  busyCycles = [];
  flashMisses = [];
  frames = 0;
  #earlierNanos = 0;

  constructor({ flash, codes, inputs, translate, hangAtFrame, countCycles }) {
    Object.assign(this, { flash, codes, inputs, translate, hangAtFrame: hangAtFrame ?? Infinity, countCycles });
    this.#boot();
  }

  get seconds() {
    return (this.#earlierNanos + this.chip.clock.nanos) / 1e9;
  }

  get stackBytes() {
    const belowTop = this.chip.sram.subarray(STACK_TOP - RAM - 32 * 1024, STACK_TOP - RAM);
    return belowTop.length - belowTop.findIndex((byte) => byte !== UNTOUCHED);
  }

  // Runs for up to `nanos`, of which `sleepNanos` may be spent asleep with no input coming. Returns that time.
  run(nanos, sleepNanos) {
    const { chip, runTranslated } = this;
    const { core, clock } = chip;
    const end = clock.nanos + nanos;
    let slept = 0;
    if (this.toChip.length && !this.arriving) this.#deliver();
    while (clock.nanos < end && !chip.watchdogFired) {
      if (core.waiting && !core.checkForInterrupts()) {
        const nap = clock.nanosToNextAlarm;
        if (!this.arriving && slept + nap > sleepNanos) break;
        if (!this.arriving) slept += nap;
        clock.tick(nap);
        continue;
      }
      core.waiting = false;
      if (this.frames >= this.hangAtFrame && core.IPSR === 0 && !core.PM) this.#hang();
      const cycles = (runTranslated && !core.interruptsUpdated && runTranslated()) || core.executeInstruction();
      clock.tick((cycles * 1e9) / chip.clkSys);
    }
    this.asleep = clock.nanos < end;
    if (chip.watchdogFired) {
      this.resets.push(this.seconds);
      this.#earlierNanos += clock.nanos;
      this.#boot();
    }
    return slept;
  }

  #boot() {
    const chip = (this.chip = bootChip(this.flash, this.chip));
    this.runTranslated = this.translate ? createTranslator(chip) : null;
    if (this.countCycles) countFlashMisses(chip);
    this.arriving = false;
    this.serialAlarm = chip.clock.createAlarm(() => this.#deliver());
    chip.uart[0].onByte = (byte) => this.fromChip.push(byte);
    OUTPUT_PINS.forEach((pin) => chip.gpio[pin].addListener(() => this.#probe()));
    this.#probe();

    const convert = chip.adc.onADCRead;
    chip.adc.onADCRead = (channel) => {
      if (channel === 0) this.#sampleFrame();
      convert(channel);
    };
  }

  #sampleFrame() {
    const start = (this.frames * this.inputs) % this.codes.length;
    for (let input = 0; input < this.inputs; input++) this.chip.adc.channelValues[input] = this.codes[start + input];
    if (this.countCycles) {
      this.busyCycles.push(this.chip.core.cycles);
      this.flashMisses.push(this.chip.flashMisses);
    }
    this.frames++;
  }

  #probe() {
    const levels = OUTPUT_PINS.map((pin) => this.chip.gpio[pin].value === GPIOPinState.High);
    if (String(levels) !== String(this.pins.at(-1)?.slice(2))) this.pins.push([this.seconds, this.frames, ...levels]);
  }

  // Input arrives at the baud rate, a FIFO-full at a time. It waits while the UART is off or full.
  #deliver() {
    const uart = this.chip.uart[0];
    this.arriving = uart.enabled && this.toChip.length > 0;
    if (!this.arriving) return;
    if (Math.abs(uart.baudRate / BAUD - 1) > 0.02) throw new Error(`UART0 is set to ${uart.baudRate} baud`);
    const bytes = this.toChip.splice(0, FIFO_BYTES - uart.rxFIFO.itemCount);
    bytes.forEach((byte) => uart.feedByte(byte));
    this.serialAlarm.schedule((FIFO_BYTES * 10 * 1e9) / BAUD);
  }

  // The main loop is sent to an endless one. Interrupts carry on, as they would in a real hang.
  #hang() {
    this.chip.writeUint16(STACK_TOP, BRANCH_TO_SELF);
    this.chip.core.PC = STACK_TOP;
    this.hangAtFrame = Infinity;
  }
}
