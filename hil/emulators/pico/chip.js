// An RP2040 just out of reset: rp2040js, with the parts that it lacks or gets wrong filled in.
import { RP2040 } from 'rp2040js';

export const RAM = 0x20000000;
export const STACK_TOP = RAM + 256 * 1024;
export const UNTOUCHED = 0xa5;

const BOOT2_IN_RAM = 0x20041f00;
const RESETS = 0x4000c;
const WATCHDOG = 0x40058;
const [RESET_ADC, RESET_DMA] = [1 << 0, 1 << 2];
const AINSEL_SHIFT = 12;

function fail(component, message) {
  throw new Error(`${component}: ${message}`);
}

// Its setter masks the channel with the field's position, so round robin never leaves channel 0.
function mendRoundRobin(adc) {
  Object.defineProperty(adc, 'activeChannel', {
    get: () => (adc.cs >> AINSEL_SHIFT) & 7,
    set: (channel) => (adc.cs = (adc.cs & ~(7 << AINSEL_SHIFT)) | (channel << AINSEL_SHIFT)),
  });
}

// It ignores RESETS, which is how the firmware stops sampling.
function honourResets({ peripherals, adc, dma }) {
  const resets = peripherals[RESETS];
  const write = resets.writeUint32.bind(resets);
  resets.writeUint32 = (offset, value) => {
    write(offset, value);
    if (resets.reset & RESET_ADC) {
      adc.sampleAlarm.cancel();
      adc.multiShotAlarm.cancel();
      adc.fifo.reset();
      Object.assign(adc, { cs: 0, fcs: 0, busy: false });
      dma.clearDREQ(adc.dreq);
    }
    if (resets.reset & RESET_DMA) {
      dma.channels.forEach((channel) => channel.abort());
      dma.intRaw = 0;
      dma.checkInterrupts();
    }
  };
}

// `previous` is the chip that the watchdog has just reset; its reason and scratch registers carry over.
export function bootChip(flash, previous) {
  const chip = new RP2040();
  // An unaligned or unmapped access is a hard fault on silicon, and only a log line here.
  chip.logger = { debug() {}, info() {}, warn: fail, error: fail };
  chip.onBreak = () => fail('core', `undefined instruction before ${chip.core.PC.toString(16)}`);
  mendRoundRobin(chip.adc);
  honourResets(chip);

  chip.watchdog = chip.peripherals[WATCHDOG];
  chip.watchdogFired = false;
  chip.watchdog.onWatchdogTrigger = () => {
    chip.watchdog.alarm.enable = false;
    chip.watchdogFired = true;
  };
  if (previous) {
    chip.watchdog.reason = previous.watchdog.reason;
    chip.watchdog.scratchData.set(previous.watchdog.scratchData);
  }

  // There is no boot ROM, so do its last step: run boot2 from the top of RAM.
  chip.flash.set(flash);
  chip.sram.fill(UNTOUCHED);
  chip.sram.set(flash.subarray(0, 256), BOOT2_IN_RAM - RAM);
  Object.assign(chip.core, { SP: BOOT2_IN_RAM, LR: 0, PC: BOOT2_IN_RAM });
  return chip;
}
