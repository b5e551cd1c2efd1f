import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { sql, TransactionRollbackError } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { page, standingOf } from './board.js';
import { players } from './schema.js';

assert.ok(process.env.TEST_DATABASE_URL, 'set TEST_DATABASE_URL to an empty database');
const db = drizzle(process.env.TEST_DATABASE_URL);
await migrate(db, { migrationsFolder: 'migrations' });
after(() => db.$client.end());

/** Makes a test that runs in a transaction, and rolls it back. */
const rolledBack = (body) => () =>
  db.transaction(async (tx) => {
    await body(tx);
    tx.rollback();
  }).catch((error) => {
    if (!(error instanceof TransactionRollbackError)) throw error;
  });

test('ties share a rank, and the banned have none', rolledBack(async (tx) => {
  const ann = { id: 1, name: 'ann', score: 5 };
  const bob = { id: 2, name: 'bob', score: 7 };
  const cat = { id: 3, name: 'cat', score: 7 };
  await tx.insert(players).values([ann, bob, cat, { id: 4, name: 'dan', score: 9, banned: true }]);
  await tx.execute(sql`SELECT pgrank.refresh('board')`);

  assert.deepEqual(await page(tx, 1), [{ rank: 1, ...bob }, { rank: 1, ...cat }, { rank: 3, ...ann }]);
  assert.deepEqual(await standingOf(tx, 1), { rank: 3, ...ann });
  assert.equal(await standingOf(tx, 4), undefined);
}));

test('the board starts empty', rolledBack(async (tx) => {
  assert.deepEqual(await page(tx, 1), []);
}));
