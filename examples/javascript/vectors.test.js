// Holds the reader against the test vectors. PGRANK_TEST_REDIS is the URL of a Redis that this may write to.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import Redis from 'ioredis';
import { DamagedError } from './bits.js';
import { CacheReader, UnavailableError } from './cache.js';
import { Pattern } from './pattern.js';

const vectors = (directory) => JSON.parse(readFileSync(new URL(`../../${directory}/testdata/vectors.json`, import.meta.url)));
const bytes = (hex) => Buffer.from(hex, 'hex');

for (const { about, pattern: document, rows, refused = [] } of vectors('codec')) {
  test(`values: ${about}`, () => {
    const pattern = new Pattern(document);
    for (const { key, value, cells } of rows) {
      assert.deepEqual(pattern.decode(key, bytes(value)), Object.fromEntries(document.columns.map(({ name }, i) => [name, cells[i]])));
    }
    for (const { about, key, value } of refused) {
      assert.throws(() => pattern.decode(key, bytes(value)), DamagedError, about);
    }
  });
}

for (const { about, name, hashes, reads } of vectors('cache')) {
  test(`keys: ${about}`, async () => {
    assert.ok(process.env.PGRANK_TEST_REDIS, 'set PGRANK_TEST_REDIS to the URL of a Redis');
    const redis = new Redis(process.env.PGRANK_TEST_REDIS, { keyPrefix: `vectors-${process.pid}:` }); // clear of any real cache
    try {
      for (const [key, hash] of Object.entries(hashes)) await redis.hset(key, ...Object.entries(hash).flat().map(bytes));
      for (const want of reads) {
        const got = await new CacheReader(redis, name).get(...want.key).then(
          (row) => (row ? { result: 'row', row } : { result: 'none' }),
          (error) => ({ result: error instanceof UnavailableError ? 'unavailable' : 'refused' }),
        );
        assert.deepEqual({ key: want.key, ...got }, want);
      }
    } finally {
      await Promise.all(Object.keys(hashes).map((key) => redis.del(key))).finally(() => redis.disconnect());
    }
  });
}
