// The bits of a packed value, and the Huffman codes that they hold. See docs/packed-rows.md.

/** The bytes are not a row that the pattern packed. */
export class DamagedError extends Error {
  constructor(reason) {
    super(`the value is damaged: ${reason}. Run "replicator cache rebuild".`);
  }
}

export class BitReader {
  #bytes;
  #position = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get left() {
    return this.#bytes.length * 8 - this.#position;
  }

  /** Reads up to 53 bits as a number. */
  read(width) {
    if (width > this.left) throw new DamagedError('its bits run out');
    let value = 0;
    for (const end = this.#position + width; this.#position < end; this.#position++) {
      value = value * 2 + ((this.#bytes[this.#position >> 3] >> (7 - (this.#position & 7))) & 1);
    }
    return value;
  }

  /** Reads any number of bits as a bigint. */
  readBig(width) {
    let value = 0n;
    for (let rest = width; rest > 0; rest -= 32) {
      const part = Math.min(rest, 32);
      value = (value << BigInt(part)) | BigInt(this.read(part));
    }
    return value;
  }

  readSized() {
    return this.readBig(this.read(6));
  }
}

/** A canonical Huffman code. */
export class Code {
  #byWidth = []; // the choices that have each width, in order

  /** @param {[choice: unknown, weight: number | undefined][]} weighted at least two, in the format's order */
  constructor(weighted) {
    const leaves = weighted.map(([choice, weight]) => ({ choice, weight: weight || 1 }));
    const first = [...leaves].sort((a, b) => a.weight - b.weight); // sort keeps equal ones in order
    const joins = [];
    let nextLeaf = 0;
    let nextJoin = 0;
    const takeLighter = () =>
      (first[nextLeaf]?.weight ?? Infinity) <= (joins[nextJoin]?.weight ?? Infinity) ? first[nextLeaf++] : joins[nextJoin++];
    while (joins.length < leaves.length - 1) {
      const children = [takeLighter(), takeLighter()];
      joins.push({ children, weight: children[0].weight + children[1].weight, width: 0 });
    }
    for (const join of joins.reverse()) {
      for (const child of join.children) child.width = join.width + 1;
    }
    for (const { choice, width } of leaves) (this.#byWidth[width] ??= []).push(choice);
  }

  /** Reads one code word, and returns its choice. */
  read(bits) {
    // `place` counts from the first word of each width, and so stays small however wide the word is.
    for (let width = 1, place = 0; ; width++) {
      const choices = this.#byWidth[width] ?? [];
      place = place * 2 + bits.read(1);
      if (place < choices.length) return choices[place];
      place -= choices.length;
    }
  }
}
