import { bigint, boolean, integer, pgSchema, pgTable, text } from 'drizzle-orm/pg-core';

export const players = pgTable('players', {
  id: integer().primaryKey(),
  name: text().notNull(),
  score: integer().notNull(),
  banned: boolean().notNull().default(false),
});

// The schema board is not exported, and its view is existing(), so drizzle-kit creates neither.
export const standings = pgSchema('board').view('by_key', {
  rank: bigint({ mode: 'number' }),
  id: integer(),
  name: text(),
  score: integer(),
}).existing();
