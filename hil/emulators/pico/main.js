// node main.js OPTIONS, where OPTIONS is JSON. With `serialFd` it serves that port until it is killed.
// Otherwise it runs for `seconds` of the board's time and prints what the pins did.
import { readFileSync, readSync, writeSync } from 'node:fs';
import { Board } from './board.js';

const SLICE_NANOS = 4e6;
const MAX_CATCH_UP_NANOS = 20e6;
const POLL_MS = 0.5;

function unlessBlocked(transfer) {
  try {
    return transfer();
  } catch (error) {
    if (error.code !== 'EAGAIN') throw error;
    return 0;
  }
}

// Sleep is held to the wall clock, so that the firmware's time-outs never come early.
function serve(board, fd) {
  const buffer = Buffer.alloc(4096);
  const pause = new Int32Array(new SharedArrayBuffer(4));
  Error.stackTraceLimit = 0;
  for (let before = performance.now(), sleepNanos = 0; ; ) {
    if (board.toChip.length < buffer.length / 4) {
      board.toChip.push(...buffer.subarray(0, unlessBlocked(() => readSync(fd, buffer))));
    }
    const now = performance.now();
    sleepNanos = Math.min(sleepNanos + 1e6 * (now - before), MAX_CATCH_UP_NANOS);
    before = now;
    sleepNanos -= board.run(SLICE_NANOS, sleepNanos);
    if (board.fromChip.length) {
      board.fromChip.splice(0, unlessBlocked(() => writeSync(fd, Buffer.from(board.fromChip))));
    }
    if (board.asleep) Atomics.wait(pause, 0, 0, POLL_MS);
  }
}

function observe(board, seconds) {
  while (board.seconds < seconds) board.run(SLICE_NANOS, Infinity);
  const { pins, resets, busyCycles, flashMisses, stackBytes } = board;
  console.log(JSON.stringify({ pins, resets, busyCycles, flashMisses, stackBytes }));
}

process.on('uncaughtException', (error) => {
  console.error(error.message);
  process.exit(1);
});

const options = JSON.parse(process.argv[2]);
const board = new Board({
  ...options,
  flash: readFileSync(options.flash),
  codes: new Uint16Array(Uint8Array.from(readFileSync(options.codes)).buffer),
  countCycles: !options.serialFd,
});
if (options.serialFd) serve(board, options.serialFd);
else observe(board, options.seconds);
