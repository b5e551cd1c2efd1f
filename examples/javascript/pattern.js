// Unpacks a value into PostgreSQL's text for each column. See docs/packed-rows.md.

import { BitReader, Code, DamagedError } from './bits.js';
import { numbersOf } from './numbers.js';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const sorted = (weights = {}) => Object.entries(weights).sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));

function readVersion(bits) {
  let version = 0;
  for (let factor = 1, more = 1; more; factor *= 128) {
    more = bits.read(1);
    version += bits.read(7) * factor;
  }
  return version;
}

function readRaw(bits) {
  const length = Number(bits.readSized());
  if (length * 8 > bits.left) throw new DamagedError('its bits run out');
  return utf8.decode(Uint8Array.from({ length }, () => bits.read(8)));
}

function readUUID(bits) {
  return bits.readBig(128).toString(16).padStart(32, '0').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function readCharacter(bits) {
  const point = bits.read([7, 11, 16, 21][bits.read(2)]);
  if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) throw new DamagedError('a character is not Unicode');
  return String.fromCodePoint(point);
}

/** A column's code. Each choice is a function from the bits and the earlier cells to the cell. */
function codeOf({ type, weights = {}, same, ranges = [], values, symbols }) {
  const numbers = numbersOf(type);
  const pieces = new Code([
    [null, weights.end],
    [readCharacter, weights.character],
    ...sorted(symbols).map(([symbol, weight]) => [() => symbol, weight]),
  ]);
  const readText = (bits) => {
    let text = '';
    for (let piece; (piece = pieces.read(bits)); ) text += piece(bits);
    return text;
  };
  const readNumber = (bits) => {
    const scale = bits.read(5);
    const z = bits.readSized();
    return numbers.print(z % 2n ? -(z + 1n) / 2n : z / 2n, scale);
  };
  const repeat = (name) => (_, cells) => {
    if (cells.get(name) === null) throw new DamagedError('it repeats a NULL');
    return cells.get(name);
  };
  const within = (from, to) => {
    const span = to.digits - from.digits;
    const width = span ? span.toString(2).length : 0;
    return (bits) => {
      const offset = bits.readBig(width);
      if (offset > span) throw new DamagedError('an offset is past its range');
      return numbers.print(from.digits + offset, from.scale);
    };
  };
  return new Code([
    [() => null, weights.null],
    [readRaw, weights.raw],
    [readText, weights.text],
    [readNumber, weights.number],
    [readUUID, weights.uuid],
    ...sorted(same).map(([name, weight]) => [repeat(name), weight]),
    ...ranges.map(({ from, to, weight }) => [within(numbers.parse(from), numbers.parse(to)), weight]),
    ...sorted(values).map(([value, weight]) => [() => value, weight]),
  ]);
}

export class Pattern {
  /** @type {string[]} the names of the key's columns */
  key;
  #version;
  #columns;

  /** @param {object} document the parsed JSON of a pattern, as Redis holds it */
  constructor({ format, version, key = [], columns }) {
    if (format !== 1) throw new Error(`the pattern has format ${format}, and this reader knows only 1. Upgrade the reader.`);
    this.key = key;
    this.#version = version;
    this.#columns = columns.map((column) => ({ name: column.name, part: key.indexOf(column.name), code: codeOf(column) }));
  }

  /**
   * @param {string[]} key the text of each of the key's columns
   * @param {Uint8Array} value
   * @returns {Record<string, string | null>}
   */
  decode(key, value) {
    const bits = new BitReader(value);
    if (readVersion(bits) !== this.#version) throw new DamagedError('another version of the pattern packed it');
    const cells = new Map();
    for (const { name, part, code } of this.#columns) {
      cells.set(name, part >= 0 ? key[part] : code.read(bits)(bits, cells));
    }
    if (bits.left >= 8 || bits.read(bits.left) !== 0) throw new DamagedError('bits are left over');
    return Object.fromEntries(cells);
  }
}
