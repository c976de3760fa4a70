// node compare_translator.mjs FOLDER. Runs seeded random code through the translator and through rp2040js.
import { pathToFileURL } from 'node:url';

const folder = pathToFileURL(`${process.argv[2]}/`);
const { bootChip, RAM } = await import(new URL('chip.js', folder));
const { createTranslator } = await import(new URL('translator.js', folder));

let seed = 1;
const random = () => ((seed ^= seed << 13), (seed ^= seed >>> 17), (seed ^= seed << 5), seed >>> 0);
const EDGES = [0, 1, 2, 4, 31, 32, 33, 255, 256, 0x7fffffff, 0x80000000, 0xffffffff];
const DATA_BYTES = 2048;
const inData = (base) => base + 512 + 4 * (random() % 64);
const values = [random, () => EDGES[random() % EDGES.length], () => inData(RAM), () => inData(0x10000000)];
const UNDEFINED = 0xde00;

const chips = [0, 1].map(() => bootChip(new Uint8Array(256)));
const data = Uint8Array.from({ length: DATA_BYTES }, random);
const state = ({ core, sram }) =>
  JSON.stringify([...core.registers, core.APSR, core.cycles, Buffer.from(sram.buffer, 0, DATA_BYTES).toString('hex')]);
const [translated, interpreted] = chips;
const runTranslated = createTranslator(translated);
chips.forEach((chip) => chip.flash.set(data));

let compared = 0;
const differences = [];
// Every third encoding, each followed by a random instruction, and each at a fresh address.
for (let op = 0, pc = 0x10001000; op < 0x10000; op += 3, pc += 6) {
  const registers = Array.from({ length: 15 }, (_, index) => (index === 13 ? inData(RAM) : values[random() % 4]()));
  const [next, flags] = [random() & (op >= 0xf000 ? 0xffff : 0x43ff), random()];
  for (const chip of chips) {
    chip.sram.set(data);
    chip.flash16.set([op, next, UNDEFINED], (pc - 0x10000000) / 2);
    chip.core.registers.set([...registers, pc]);
    Object.assign(chip.core, { APSR: flags, cycles: 0 });
  }
  const cycles = runTranslated();
  while (interpreted.core.cycles < cycles) interpreted.core.executeInstruction();
  compared += cycles > 0;
  if (state(translated) !== state(interpreted)) differences.push(`${op.toString(16)} ${next.toString(16)}`);
}
console.log(JSON.stringify({ compared, differences }));
