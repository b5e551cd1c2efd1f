// Finds a cache's rows in Redis. See "The keys" in docs/caches.md.

import { Pattern } from './pattern.js';

const LABEL = Buffer.of(0xff);
const TRIES = 3; // what the reader knew may be out of date, and so may what it learns if a rebuild ends just then

/** Redis cannot say what the table holds, so read the table. */
export class UnavailableError extends Error {}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

function bucketOf(field, buckets) {
  const span = 2 ** (32 - Math.clz32(buckets));
  const bucket = crc32(field) % span;
  return bucket < buckets ? bucket : bucket - span / 2;
}

function escapeName(name) {
  return encodeURIComponent(name).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`).replaceAll('%20', '+');
}

/** Reads one cache, and follows its rebuilds. Keep it, since it holds the pattern. */
export class CacheReader {
  #redis;
  #name;
  #generation = null;

  /**
   * @param {{hmgetBuffer(key: string, ...fields: (string | Buffer)[]): Promise<(Buffer | null)[]>}} redis a client of ioredis
   * @param {string} name the cache's, as pgrank.status shows it
   */
  constructor(redis, name) {
    this.#redis = redis;
    this.#name = name;
  }

  /**
   * @param {...string} key each column of the primary key, exactly as PostgreSQL prints it
   * @returns {Promise<Record<string, string | null> | null>} PostgreSQL's text for each column, or null for no row
   * @throws {UnavailableError}
   */
  async get(...key) {
    if (!key.every((part) => typeof part === 'string' && !part.includes('\0'))) {
      throw new TypeError('a key has a value that is not a string, or has a zero byte. Give each as PostgreSQL prints it.');
    }
    for (let tried = 0; tried < TRIES; tried++) {
      const generation = tried === 0 && this.#generation ? this.#generation : await this.#refresh();
      if (!generation) continue;
      if (key.length !== generation.pattern.key.length) {
        if (tried === 0) continue; // the table's key may have changed
        throw new TypeError(`the key has ${key.length} values. Give one for each of: ${generation.pattern.key.join(', ')}`);
      }
      const found = await this.#fetch(generation, Buffer.from(key.join('\0')));
      if (found) return found.value && generation.pattern.decode(key, found.value);
    }
    throw new UnavailableError(`cache "${this.#name}" cannot say what the table holds`);
  }

  /** Returns null if the bucket is lost, or holds a part of a transaction. */
  async #fetch(generation, field) {
    for (;;) {
      const bucket = bucketOf(field, generation.buckets);
      const [label, value] = await this.#redis.hmgetBuffer(`${generation.header}:${bucket}`, LABEL, field);
      const [, step, buckets, hidden] = /^(\d+) (\d+)( v)?$/.exec(label?.toString() ?? '') ?? [];
      if (!step) return null;
      generation.buckets = Math.max(generation.buckets, Number(buckets));
      if (bucketOf(field, generation.buckets) === bucket) return hidden && BigInt(step) > generation.settled ? null : { value };
    }
  }

  /** Makes a new object, since a fetch must go by the `settled` that was read before it began. */
  async #refresh() {
    const root = `pgrank:${escapeName(this.#name)}`;
    const [format, id] = await this.#read(root, 'format', 'generation');
    if (Number(format) > 1) throw new Error(`cache "${this.#name}" has format ${format}, and this reader knows only 1. Upgrade the reader.`);
    if (!id) return null;

    const header = `${root}:${id}`;
    let pattern = this.#generation?.header === header ? this.#generation.pattern : null;
    const [buckets, settled, document] = await this.#read(header, 'buckets', 'settled', ...(pattern ? [] : ['pattern']));
    if (!(Number(buckets) >= 1 && (pattern || document))) return null;
    pattern ??= new Pattern(JSON.parse(document));
    return (this.#generation = { header, pattern, buckets: Number(buckets), settled: BigInt(settled ?? 0) });
  }

  async #read(key, ...fields) {
    return (await this.#redis.hmgetBuffer(key, ...fields)).map((reply) => reply?.toString());
  }
}
