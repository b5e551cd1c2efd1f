// Prints a cache's row for each line of input, which is a key as a JSON array of strings:
//
//   npm ci
//   echo '["4242"]' | PGRANK_REDIS=redis://localhost:6379 node get.js profiles
//   {"id":"4242","name":"Ana","country":"Peru"}

import { createInterface } from 'node:readline';
import Redis from 'ioredis';
import { CacheReader, UnavailableError } from './cache.js';

const [name] = process.argv.slice(2);
if (!name || !process.env.PGRANK_REDIS) {
  console.error('usage: PGRANK_REDIS=redis://HOST:PORT node get.js CACHE < keys');
  process.exit(2);
}

const redis = new Redis(process.env.PGRANK_REDIS);
const reader = new CacheReader(redis, name);
try {
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      console.log(JSON.stringify(await reader.get(...JSON.parse(line))));
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      console.log('unavailable'); // a service would read the table
    }
  }
} finally {
  redis.disconnect();
}
