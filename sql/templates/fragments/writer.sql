{{> steady}}
SET work_mem = '32MB'
