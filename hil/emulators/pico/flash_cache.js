// rp2040js reads flash at no cost. This counts the misses of the chip's cache, which holds 16 KiB
// as 2 ways of 8-byte lines. It replaces the line used longer ago, which may not be what silicon does.
const SETS = 1024;

export function countFlashMisses(chip) {
  const [recent, older] = [new Int32Array(SETS), new Int32Array(SETS)];
  chip.flashMisses = 0;
  for (const method of ['readUint8', 'readUint16', 'readUint32']) {
    const read = chip[method].bind(chip);
    chip.core[method] = (address) => {
      const line = address >>> 3;
      const set = line % SETS;
      if (address >>> 24 === 0x10 && recent[set] !== line) {
        if (older[set] !== line) chip.flashMisses++;
        older[set] = recent[set];
        recent[set] = line;
      }
      return read(address);
    };
  }
}
