// An RP2040 just out of reset: rp2040js, with the parts that it lacks or gets wrong filled in.
import { RP2040 } from 'rp2040js';

export const RAM = 0x20000000;
export const STACK_TOP = RAM + 256 * 1024;
export const UNTOUCHED = 0xa5;

const BOOT2_IN_RAM = 0x20041f00;
const RESETS = 0x4000c;
const WATCHDOG = 0x40058;
const [RESET_ADC, RESET_DMA, RESET_UART0, RESET_FLASH_PINS] = [1 << 0, 1 << 2, 1 << 22, (1 << 6) | (1 << 9)];
// The ADC, DMA, pin selectors, pads, two PLLs and UART, by the top of their addresses.
const RESET_BITS = [
  [0x4004c, RESET_ADC], [0x50000, RESET_DMA], [0x40014, 1 << 5], [0x4001c, 1 << 8],
  [0x40028, 1 << 12], [0x4002c, 1 << 13], [0x40034, RESET_UART0],
];
const CLOCK_ENABLE = 1 << 11;
const PLL_POWER_DOWN = 0x29;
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

// It lets a peripheral work while held in reset or without a clock, and locks a PLL that has no power.
function enforceStartUp(chip) {
  const { peripherals, clocks, pllSys, pllUsb } = chip;
  const resets = peripherals[RESETS];
  const runsAt = (pll, hertz) => (pll.pwr & PLL_POWER_DOWN) === 0 && pll.frequency === hertz;
  const isClocked = {
    [RESET_ADC]: () => clocks.adcCtrl === CLOCK_ENABLE && runsAt(pllUsb, 48e6),
    [RESET_UART0]: () => clocks.periCtrl === CLOCK_ENABLE && runsAt(pllSys, chip.clkSys),
  };
  resets.reset = ~RESET_FLASH_PINS & 0x1ffffff;
  for (const [address, bit] of RESET_BITS) {
    const peripheral = peripherals[address];
    const write = peripheral.writeUint32Atomic.bind(peripheral);
    const clocked = isClocked[bit];
    peripheral.writeUint32Atomic = (offset, value, kind) => {
      if (resets.reset & bit) fail(peripheral.name, 'written while held in reset');
      if (clocked && !clocked()) fail(peripheral.name, 'written without its clock');
      write(offset, value, kind);
    };
  }
  Object.defineProperty(resets, 'reset_done', { get: () => ~resets.reset & 0x1ffffff });
}

// `previous` is the chip that the watchdog has just reset; its reason and scratch registers carry over.
export function bootChip(flash, previous) {
  const chip = new RP2040();
  // An unaligned or unmapped access is a hard fault on silicon, and only a log line here.
  chip.logger = { debug() {}, info() {}, warn: fail, error: fail };
  chip.onBreak = () => fail('core', `undefined instruction before ${chip.core.PC.toString(16)}`);
  mendRoundRobin(chip.adc);
  honourResets(chip);
  enforceStartUp(chip);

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
