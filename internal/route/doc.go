// Package route works out which entries of an index on a query a changed row can affect.
//
// PostgreSQL evaluates the query. This package only reads its parse tree, and follows equalities outwards
// from one column of the key:
//
//	SELECT u.id, sum(t.value) FROM users u JOIN solves s ON s.user_id = u.id JOIN tasks t ON t.id = s.task_id ...
//
//	key ── users.id
//	    └─ solves.user_id, solves.task_id ── tasks.id
//
// That gives each place where a table is read a chain of links to the key. The entries that have one value
// of the key depend on no rows but those which the chains reach from that value, and stay the same if the
// query is given any more. So a chain serves twice. Walked from the key, it narrows a table to the rows that
// some entries need. Walked from a changed row, it finds the entries to compute again.
//
// A chain may reach too many rows, and never too few. It stops at whatever lets one key's rows affect
// another's, and at whatever is not understood. A change to a table with no chain costs the whole query.
//
// The parse tree comes from the target, which parses the query over empty scratch tables. Its printed form
// is what pgrank stores, and the tree decides what is refused. The target also evaluates the query, over the
// index's copies of the tables. The clock is a parameter: when it moves, the rows between its old and its
// new value count as changed.
package route
