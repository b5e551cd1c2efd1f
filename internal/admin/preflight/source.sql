-- Whether this database has the publication $1, whether its cluster has the slot $1 or the database that
-- is identified as $2, and whether it has one of the tables $3, if there are any.
SELECT EXISTS (SELECT FROM pg_catalog.pg_publication WHERE pubname = $1),
       EXISTS (SELECT FROM pg_catalog.pg_replication_slots WHERE slot_name = $1),
       EXISTS (SELECT FROM pg_catalog.pg_database, pg_catalog.pg_control_system() WHERE pg_catalog.concat(system_identifier, '/', datname) = $2),
       (SELECT coalesce(bool_or(pg_catalog.to_regclass(name) IS NOT NULL), true) FROM unnest($3::text[]) name)
