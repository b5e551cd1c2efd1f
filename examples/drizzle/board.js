import { eq, getViewSelectedFields, sql } from 'drizzle-orm';
import { standings } from './schema.js';

const PAGE_SIZE = 10;

/** A page of the board. Pages count from 1. */
export function page(db, number) {
  const rows = db.$with('page', getViewSelectedFields(standings))
    .as(sql`SELECT * FROM board.by_rank(${(number - 1) * PAGE_SIZE + 1}, ${number * PAGE_SIZE})`);
  return db.with(rows).select().from(rows);
}

/** Undefined if the player is not on the board. */
export async function standingOf(db, id) {
  const [standing] = await db.select().from(standings).where(eq(standings.id, id));
  return standing;
}

/** Waits until the board shows all that has committed. It cannot run in a transaction. */
export async function catchUp(db) {
  await db.execute(sql`CALL pgrank.sync('30s')`);
}
