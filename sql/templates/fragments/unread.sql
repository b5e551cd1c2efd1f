-- The row `v` was written by one of the transactions from $1 on. The server keeps the low 32 bits of
-- a transaction ID, so compare ages, which wrap as they do. A NULL leaves any transaction in.
-- Needs in scope: stamp, stamp_type, stamped
-- Needs in SQL: v, a row of the source's table; $1, an xid or NULL; $2, a stamp's text or NULL
($1::xid IS NULL OR age(v.xmin) BETWEEN 0 AND (SELECT age($1::xid)))
-- Its stamp, if there is one, is past $2.
AND ($2::text IS NULL {{#stamped}}OR v.{{stamp}} > $2::text::{{stamp_type}}{{/stamped}})
