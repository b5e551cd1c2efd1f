{{> steady}}
SET enable_bitmapscan = off
SET work_mem = '32MB'
