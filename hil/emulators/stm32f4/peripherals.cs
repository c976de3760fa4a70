// Renode's own ADC ignores timer triggers and its DMA ignores circular mode, so these stand in for them.
// They follow RM0090 for the one arrangement that the firmware uses, and stay idle for any other.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Time;

namespace Antmicro.Renode.Peripherals.Miscellaneous
{
    // Registers that hold what was written to them, and 0 after reset.
    public class RegisterFile : Dictionary<long, uint>
    {
        public uint Get(long offset) => TryGetValue(offset, out var value) ? value : 0;

        public uint Bits(long offset, int lsb, int width) => Get(offset) >> lsb & (1u << width) - 1;
    }

    // TIM11 on the 16 MHz internal oscillator, capturing the divided crystal; and the clocks that follow from it.
    public class CrystalCapture : IDoubleWordPeripheral, IKnownSize
    {
        public CrystalCapture(IMachine machine) { this.machine = machine; }

        public long Size => 0x400;
        public double Hertz { get; set; }

        public double Apb1TimerHertz
        {
            get
            {
                var source = Rcc(PLLCFGR, 22, 1) == 1 ? Hertz : InternalHertz;
                var pll = source / Rcc(PLLCFGR, 0, 6) * Rcc(PLLCFGR, 6, 9) / (2 * Rcc(PLLCFGR, 16, 2) + 2);
                var core = Rcc(CFGR, 0, 2) == 2 ? pll : InternalHertz;
                var prescaler = (int)Rcc(CFGR, 10, 3);
                return prescaler < 4 ? core : 2 * core / (2 << prescaler - 4);
            }
        }

        public uint Rcc(ulong offset, int lsb, int width) =>
            machine.SystemBus.ReadDoubleWord(0x40023800 + offset) >> lsb & (1u << width) - 1;

        public void Reset() => registers.Clear();

        public void WriteDoubleWord(long offset, uint value) => registers[offset] = value;

        public uint ReadDoubleWord(long offset)
        {
            var capturing = Hertz > 0 && Rcc(APB2ENR, 18, 1) == 1 && Rcc(CFGR, 16, 5) >= 2 && registers.Get(OR) == 2
                && registers.Bits(CR1, 0, 1) + registers.Bits(CCER, 0, 1) == 2 && registers.Bits(CCMR1, 0, 2) == 1;
            if(offset == SR) return capturing ? 2u : 0u;
            if(offset != CCR1 || !capturing) return registers.Get(offset);
            count += InternalHertz / Hertz * (Rcc(CFGR, 16, 5) << (int)registers.Bits(CCMR1, 2, 2));
            return (uint)count & 0xFFFF;
        }

        private const double InternalHertz = 16e6;
        private const ulong PLLCFGR = 0x04, CFGR = 0x08, APB2ENR = 0x44;
        private const long CR1 = 0x00, SR = 0x10, CCMR1 = 0x18, CCER = 0x20, CCR1 = 0x34, OR = 0x50;
        private readonly IMachine machine;
        private readonly RegisterFile registers = new RegisterFile();
        private double count = 60000;
    }

    // TIM2 triggering scans of ADC1, which DMA2 stream 0 stores. The inputs play codes from a file in a loop.
    public class Sampler : IBusPeripheral
    {
        public Sampler(IMachine machine, CrystalCapture crystal)
        {
            this.machine = machine;
            this.crystal = crystal;
            trigger = new Timers.LimitTimer(machine.ClockSource, 1, this, "trigger", 1, eventEnabled: true);
            trigger.LimitReached += Scan;
        }

        public GPIO IRQ { get; } = new GPIO();
        public long Frames => Instructions.Count;
        public List<ulong> Instructions { get; } = new List<ulong>();
        public long HangAtFrame { get; set; } = -1;
        public ulong HangAddress { get; set; }

        public void Load(string path) => codes = File.ReadAllBytes(path);

        public void Reset()
        {
            timer.Clear();
            adc.Clear();
            dma.Clear();
            trigger.Enabled = false;
            IRQ.Unset();
        }

        [ConnectionRegion("timer")]
        public uint ReadTimer(long offset) => timer.Get(offset);

        [ConnectionRegion("timer")]
        public void WriteTimer(long offset, uint value)
        {
            if(crystal.Rcc(APB1ENR, 0, 1) == 0) return;
            timer[offset] = value;
            if(offset != TIM_CR1) return;
            trigger.Frequency = (uint)Math.Round(crystal.Apb1TimerHertz);
            trigger.Limit = timer.Get(TIM_ARR) + 1ul;
            trigger.ResetValue();
            trigger.Enabled = (value & 1) == 1;
        }

        [ConnectionRegion("adc")]
        public uint ReadAdc(long offset) => adc.Get(offset);

        [ConnectionRegion("adc")]
        public void WriteAdc(long offset, uint value)
        {
            if(crystal.Rcc(APB2ENR, 8, 1) == 1) adc[offset] = value;
        }

        [ConnectionRegion("dma")]
        public uint ReadDma(long offset) => offset == S0NDTR ? dma.Get(S0NDTR) - stored : dma.Get(offset);

        [ConnectionRegion("dma")]
        public void WriteDma(long offset, uint value)
        {
            if(crystal.Rcc(AHB1ENR, 22, 1) == 0) return;
            if(offset == LIFCR) SetFlags(dma.Get(LISR) & ~value);
            else if(offset == S0CR || dma.Bits(S0CR, 0, 1) == 0) dma[offset] = value;
            if(dma.Bits(S0CR, 0, 1) == 0) stored = 0;
        }

        private void Scan()
        {
            var triggered = timer.Bits(TIM_CR2, 4, 3) == 2 && adc.Get(ADC_CR2) == TimerTriggeredWithDma;
            var carried = (dma.Get(S0CR) & ~PriorityAndInterrupts) == CircularHalfwordsFromChannel0;
            if(!triggered || !carried || dma.Get(S0PAR) != AdcDataAddress) return;
            if(Frames == HangAtFrame) machine.SystemBus.WriteWord(HangAddress, BranchToSelf);

            var conversions = adc.Bits(ADC_CR1, 8, 1) == 1 ? adc.Bits(SQR1, 20, 4) + 1 : 1;
            for(var rank = 0; rank < conversions; rank++)
            {
                Store(Convert((int)adc.Bits(SQR3 - 4 * (rank / 6), 5 * (rank % 6), 5)));
            }
            Instructions.Add(machine.SystemBus.GetCPUs().First().ExecutedInstructions);
        }

        // A pin that is not wired, or not in analog mode, reads 0.
        private ushort Convert(int channel)
        {
            var input = Array.IndexOf(WiredChannels, channel);
            var (port, pin) = channel < 8 ? (0ul, channel) : channel < 10 ? (1ul, channel - 8) : (2ul, channel - 10);
            if(input < 0 || (machine.SystemBus.ReadDoubleWord(0x40020000 + 0x400 * port) >> 2 * pin & 3) != 3) return 0;
            return BitConverter.ToUInt16(codes, (int)(2 * (Frames * WiredChannels.Length + input) % codes.Length));
        }

        private void Store(ushort code)
        {
            machine.SystemBus.WriteWord(dma.Get(S0M0AR) + 2 * stored, code);
            stored = (stored + 1) % dma.Get(S0NDTR);
            if(stored == dma.Get(S0NDTR) / 2) SetFlags(dma.Get(LISR) | 1 << 4);
            if(stored == 0) SetFlags(dma.Get(LISR) | 1 << 5);
        }

        private void SetFlags(uint flags)
        {
            dma[LISR] = flags;
            IRQ.Set((dma.Bits(LISR, 4, 2) & dma.Bits(S0CR, 3, 2)) != 0);
        }

        private static readonly int[] WiredChannels = { 1, 8, 9, 11, 12, 14, 15 };
        private const uint TimerTriggeredWithDma = 0x16000301, AdcDataAddress = 0x4001204C;
        private const uint CircularHalfwordsFromChannel0 = 0x2D01, PriorityAndInterrupts = 0x3001E;
        private const ushort BranchToSelf = 0xE7FE;
        private const ulong AHB1ENR = 0x30, APB1ENR = 0x40, APB2ENR = 0x44;
        private const long TIM_CR1 = 0x00, TIM_CR2 = 0x04, TIM_ARR = 0x2C;
        private const long ADC_CR1 = 0x04, ADC_CR2 = 0x08, SQR1 = 0x2C, SQR3 = 0x34;
        private const long LISR = 0x00, LIFCR = 0x08, S0CR = 0x10, S0NDTR = 0x14, S0PAR = 0x18, S0M0AR = 0x1C;
        private readonly IMachine machine;
        private readonly CrystalCapture crystal;
        private readonly Timers.LimitTimer trigger;
        private readonly RegisterFile timer = new RegisterFile(), adc = new RegisterFile(), dma = new RegisterFile();
        private byte[] codes;
        private uint stored;
    }

    // Keeps a line for each reset and each change of the trip, alarm and healthy pins.
    public class Probe : IGPIOReceiver, IBusPeripheral
    {
        public Probe(IMachine machine, Sampler sampler)
        {
            this.machine = machine;
            this.sampler = sampler;
        }

        public void Save(string path)
        {
            Write($"busy {string.Join(" ", sampler.Instructions)}");
            File.WriteAllLines(path + ".part", lines);
            File.Move(path + ".part", path);
        }

        public void Reset() => Write("reset");

        public void OnGPIO(int number, bool value)
        {
            levels[number] = value ? 1 : 0;
            Write($"pins {sampler.Frames} {string.Join(" ", levels)}");
        }

        private void Write(string line) =>
            lines.Add($"{machine.LocalTimeSource.ElapsedVirtualTime.TotalMicroseconds:F0} {line}");

        private readonly IMachine machine;
        private readonly Sampler sampler;
        private readonly List<string> lines = new List<string>();
        private readonly int[] levels = new int[3];
    }
}
