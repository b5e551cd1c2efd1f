-- Whether this database has the publication $1, whether the slot $1 is in its cluster, and whether it
-- has one of the tables $2, if there are any.
SELECT EXISTS (SELECT FROM pg_catalog.pg_publication WHERE pubname = $1),
       EXISTS (SELECT FROM pg_catalog.pg_replication_slots WHERE slot_name = $1),
       (SELECT coalesce(bool_or(pg_catalog.to_regclass(name) IS NOT NULL), true) FROM unnest($2::text[]) name)
