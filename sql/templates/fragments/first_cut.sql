-- The first bucket of `probe`'s partition.
(SELECT b.* FROM {{schema}}._bucket b WHERE b.kind = 0 AND {{b.partition = probe}})
