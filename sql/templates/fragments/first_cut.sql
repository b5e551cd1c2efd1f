-- The first bucket of `probe`'s partition.
-- Needs in scope: own, partition
-- Needs in SQL: probe, with the partition's columns
(SELECT b.* FROM {{own}}bucket b WHERE b.kind = 0 AND {{b.partition = probe}})
