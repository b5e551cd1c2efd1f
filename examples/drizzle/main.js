// The Drizzle example of docs/applications.md. In an empty database:
//
//   export DATABASE_URL=postgres://localhost/game
//   npm ci
//   replicator sql > migrations/0000_pgrank.sql   # an application would commit this file
//   node main.js migrate
//   replicator run &
//   psql $DATABASE_URL -c "INSERT INTO players VALUES (1, 'ann', 5), (2, 'bob', 7)"
//   node main.js score 1 9                        # sets a player's score, and prints the new rank
//   node main.js page 1
//
// Its test needs an empty database of its own, and no daemon:
//
//   TEST_DATABASE_URL=postgres://localhost/game_test npm test

import { eq } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { catchUp, page, standingOf } from './board.js';
import { players } from './schema.js';

const db = drizzle(process.env.DATABASE_URL);
const print = ({ rank, name, score }) => console.log(`${rank} ${name} ${score}`);

async function setScore(id, score) {
  await db.update(players).set({ score }).where(eq(players.id, id));
  await catchUp(db);
  const standing = await standingOf(db, id);
  if (standing) print(standing);
  else console.log('not on the board');
}

const [command, ...args] = process.argv.slice(2);
const numbers = args.map(Number);
try {
  if (command === 'migrate') {
    await migrate(db, { migrationsFolder: 'migrations' });
  } else if (command === 'page' && numbers.length === 1) {
    (await page(db, ...numbers)).forEach(print);
  } else if (command === 'score' && numbers.length === 2) {
    await setScore(...numbers);
  } else {
    console.error('usage: migrate | page NUMBER | score PLAYER SCORE');
    process.exitCode = 2;
  }
} finally {
  await db.$client.end();
}
