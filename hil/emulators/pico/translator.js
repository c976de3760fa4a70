// Turns runs of Thumb instructions into JavaScript, which is about ten times quicker than interpreting them.
// A run stops short of anything that is not plain arithmetic, branching or memory: peripherals, exceptions
// and faults stay with rp2040js. Results and cycle counts equal its own, and a test holds them to that.
import { RAM } from './chip.js';

const FLASH = 0x10000000;
const MAX_INSTRUCTIONS = 96;
const MAX_LOOP_CYCLES = 2000;
const CONDITIONS = ['z', '!z', 'c', '!c', 'n', '!n', 'v', '!v', 'c&&!z', '!c||z', 'n===v', 'n!==v', '!z&&n===v', 'z||n!==v'];

const signed = (value, bits) => (value << (32 - bits)) >> (32 - bits);
const listed = (mask) => [...Array(16).keys()].filter((index) => mask & (1 << index));
const logical = (to, value) => `${to}=${value};n=${to}<0;z=${to}===0;`;
const add = (to, x, y) => `x=${x};y=${y};${logical(to, 'x+y|0')}c=${to}>>>0<x>>>0;v=((x^${to})&(y^${to}))<0;`;
const subtract = (to, x, y) => `x=${x};y=${y};${logical(to, 'x-y|0')}c=x>>>0>=y>>>0;v=((x^y)&(x^${to}))<0;`;
const addCarry = (to, y) =>
  `x=${to};y=${y};${logical(to, 'x+y+(c?1:0)|0')}c=(x&y|(x|y)&~${to})<0;v=((x^${to})&(y^${to}))<0;`;

// Shifts by `count`, which is from 1 to 31.
const SHIFTS = [
  (to, from, count) => `c=${from}<<${count}-1<0;${logical(to, `${from}<<${count}`)}`,
  (to, from, count) => `c=(${from}>>${count}-1&1)!==0;${logical(to, `${from}>>>${count}|0`)}`,
  (to, from, count) => `c=(${from}>>${count}-1&1)!==0;${logical(to, `${from}>>${count}`)}`,
];

// Each has the log2 of its size, and the type that it is read as.
const [WORD, HALF, BYTE, SIGNED_HALF, SIGNED_BYTE] = [[2, 'i32'], [1, 'u16'], [0, 'u8'], [1, 'i16'], [0, 'i8']];

// Gives [code, cycles, ends the run], or nothing to leave the instruction to rp2040js.
// `leave` is the code that does the same at run time, and `jump(target, cycles)` the code of a branch.
function translateInstruction(chip, pc, leave, jump) {
  const op = chip.readUint16(pc);
  const [d, m, third, high] = [op, op >> 3, op >> 6, op >> 8].map((bits) => `r${bits & 7}`);
  const [imm5, imm8] = [(op >> 6) & 31, op & 255];
  const outside = (base, bytes, log2) => `(t-${base}>>>0>${bytes}||(t&${(1 << log2) - 1})!==0)`;
  const ramWords = (address, count) =>
    `t=${address}|0;if${outside(RAM, chip.sram.length - 4 * count, 2)}${leave}t=t-${RAM}>>2;`;
  const store = ([log2, type], from, address) => [
    `t=${address}|0;if${outside(RAM, chip.sram.length - 4, log2)}${leave}ram_${type}[t-${RAM}>>${log2}]=${from};`,
    2,
  ];
  const load = ([log2, type], to, address) => [
    `t=${address}|0;if(!${outside(RAM, chip.sram.length - 4, log2)})${to}=ram_${type}[t-${RAM}>>${log2}];` +
      `else if${outside(FLASH, chip.flash.length - 4, log2)}${leave}else ${to}=flash_${type}[t-${FLASH}>>${log2}];`,
    2,
  ];
  const transfer = (kind, register, address) => (op & 0x800 ? load : store)(kind, register, address);
  const loadAll = (mask) => listed(mask).map((index, at) => `r${index}=ram_i32[t+${at}];`).join('');
  const storeAll = (mask) => listed(mask).map((index, at) => `ram_i32[t+${at}]=r${index};`).join('');
  const shiftByRegister = (kind) => `y=${m}&255;if(y===0||y>31)${leave}${SHIFTS[kind](d, d, 'y')}`;
  const count = listed(imm8).length;

  switch (op >> 11) {
    case 0: case 1: case 2:
      if (imm5) return [SHIFTS[op >> 11](d, m, imm5), 1];
      return op >> 11 ? undefined : [logical(d, m), 1];
    case 3: return [(op & 0x200 ? subtract : add)(d, m, op & 0x400 ? (op >> 6) & 7 : third), 1];
    case 4: return [logical(high, imm8), 1];
    case 5: return [subtract('t', high, imm8), 1];
    case 6: return [add(high, high, imm8), 1];
    case 7: return [subtract(high, high, imm8), 1];
    case 8: {
      if (!(op & 0x400)) {
        const code = [
          logical(d, `${d}&${m}`), logical(d, `${d}^${m}`), shiftByRegister(0), shiftByRegister(1),
          shiftByRegister(2), addCarry(d, m), addCarry(d, `~${m}`), undefined,
          logical('t', `${d}&${m}`), subtract(d, 0, m), subtract('t', d, m), add('t', d, m),
          logical(d, `${d}|${m}`), logical(d, `Math.imul(${d},${m})`), logical(d, `${d}&~${m}`), logical(d, `~${m}`),
        ][(op >> 6) & 15];
        return code && [code, 1];
      }
      const [to, from, kind] = [`r${((op >> 4) & 8) | (op & 7)}`, `r${(op >> 3) & 15}`, (op >> 8) & 3];
      if (from === 'r15') return undefined;
      if (kind === 3) return op & 0x87 ? undefined : [`if(${from}<0)${leave}${jump(`${from}&~1`, 2)}`, 0, true];
      if (to === 'r15' || to === 'r13') return undefined;
      return [[`${to}=${to}+${from}|0;`, subtract('t', to, from), `${to}=${from};`][kind], 1];
    }
    case 9: return [`${high}=${chip.readUint32(((pc + 4) & ~3) + 4 * imm8) | 0};`, 2];
    case 10: case 11: {
      const kind = (op >> 9) & 7;
      const size = [WORD, HALF, BYTE, SIGNED_BYTE, WORD, HALF, BYTE, SIGNED_HALF][kind];
      return (kind < 3 ? store : load)(size, d, `${m}+${third}`);
    }
    case 12: case 13: return transfer(WORD, d, `${m}+${4 * imm5}`);
    case 14: case 15: return transfer(BYTE, d, `${m}+${imm5}`);
    case 16: case 17: return transfer(HALF, d, `${m}+${2 * imm5}`);
    case 18: case 19: return transfer(WORD, high, `r13+${4 * imm8}`);
    case 20: return [`${high}=${((pc + 4) & ~3) + 4 * imm8};`, 1];
    case 21: return [`${high}=r13+${4 * imm8}|0;`, 1];
    case 22: case 23: {
      const linked = (op >> 8) & 1;
      const words = count + linked;
      if (op >> 8 === 0xb0) return [`r13=r13${op & 0x80 ? '-' : '+'}${4 * (op & 127)}|0;`, 1];
      if (op >> 8 === 0xb2) return [`${d}=${m}${['<<16>>16', '<<24>>24', '&65535', '&255'][(op >> 6) & 3]};`, 1];
      if (op >> 9 === 0x5a) {
        return [`${ramWords(`r13-${4 * words}`, words)}${storeAll(imm8 | (linked << 14))}r13=r13-${4 * words}|0;`, 1 + count];
      }
      if (op >> 9 !== 0x5e) return undefined;
      const pop = `${loadAll(imm8)}r13=r13+${4 * words}|0;`;
      if (!linked) return [ramWords('r13', words) + pop, 1 + count];
      return [`${ramWords('r13', words)}x=ram_i32[t+${count}];if(x<0)${leave}${pop}${jump('x&~1', 3 + count)}`, 0, true];
    }
    case 24: case 25: {
      const writeBack = imm8 & (1 << ((op >> 8) & 7)) ? '' : `${high}=${high}+${4 * count}|0;`;
      return [ramWords(high, count) + (op & 0x800 ? loadAll : storeAll)(imm8) + writeBack, 1 + count];
    }
    case 26: case 27: {
      const condition = CONDITIONS[(op >> 8) & 15];
      return condition && [`if(${condition})${jump(pc + 4 + 2 * signed(op, 8), 2)}`, 1];
    }
    case 28: return [jump(pc + 4 + 2 * signed(op, 11), 2), 0, true];
    case 30: {
      // A BL within 4 MiB, where both J bits are set.
      const low = chip.readUint16(pc + 2);
      if (low >> 11 !== 31) return undefined;
      return [`r14=${pc + 5};${jump(pc + 4 + 2 * ((signed(op, 11) << 11) | (low & 0x7ff)), 3)}`, 0, true];
    }
    default: return undefined;
  }
}

// Gives a function that runs from `start` and returns the cycles that it took: 0 if it ran nothing.
function translateRun(chip, memory, start) {
  let [body, cycles] = ['', 0];
  const exit = (target, extra) => `{pc=${target};cycles+=${cycles + extra};break}`;
  const jump = (target, extra) =>
    target === start ? `{cycles+=${cycles + extra};if(cycles<${MAX_LOOP_CYCLES})continue;break}` : exit(target, extra);
  for (let pc = start; ; pc += 2) {
    const step = pc - start < 2 * MAX_INSTRUCTIONS && translateInstruction(chip, pc, exit(pc, 0), jump);
    const [code, cost, ends] = step || [exit(pc, 0), 0, true];
    body += `${code}\n`;
    cycles += cost;
    if (ends) break;
  }
  const used = [...new Set(body.match(/\br\d+\b/g))];
  const source = `return () => {
    let t=0,x=0,y=0,cycles=0,pc=${start},n=core.N,z=core.Z,c=core.C,v=core.V;
    ${used.map((name) => `let ${name}=registers[${name.slice(1)}];`).join('')}
    for(;;){${body}}
    ${used.map((name) => `registers[${name.slice(1)}]=${name};`).join('')}
    registers[15]=pc;core.N=n;core.Z=z;core.C=c;core.V=v;
    return cycles}`;
  return new Function('memory', `const {${Object.keys(memory)}}=memory;${source}`)(memory);
}

// Gives a function that runs the code at the program counter. The firmware never rewrites code that has run.
export function createTranslator(chip) {
  const { core } = chip;
  const registers = new Int32Array(core.registers.buffer);
  const memory = { core, registers };
  const views = { i32: Int32Array, u16: Uint16Array, i16: Int16Array, u8: Uint8Array, i8: Int8Array };
  for (const [type, View] of Object.entries(views)) {
    memory[`ram_${type}`] = new View(chip.sram.buffer);
    memory[`flash_${type}`] = new View(chip.flash.buffer);
  }
  const runs = new Map();
  return () => {
    const pc = registers[15] & ~1;
    let run = runs.get(pc);
    if (!run) runs.set(pc, (run = translateRun(chip, memory, pc)));
    const cycles = run();
    core.cycles += cycles;
    return cycles;
  };
}
