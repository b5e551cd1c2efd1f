-- Whether this version of the index has a whole answer. The catalog is read in the caller's snapshot,
-- so a snapshot from before the build never takes the empty tables for one.
-- Needs in scope: id
-- Needs in SQL: nothing
(SELECT i.state FROM pgrank.consumers i WHERE i.name = {{id}}) IN ('ready', 'stale')
