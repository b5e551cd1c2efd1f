-- An index has one version in service, and at most one replacement that is being built beside it. Each is
-- a row of pgrank.consumers, whose `name` is the version's ID and never changes. A layout has
--
--   version.number      from 1
--   version.format      that of its tables; see pgrank.storage_format
--   version.replaces    the ID of the version in service, until the switch
--   version.retired     true from the switch on, if the row is kept for a moment; see pgrank.switch_version
--   version.interface   the number of the latest version that changed a view's columns or a function's signature
--   version.collation   the name of the collation that stands for the source's default
--   version.link_shape  that of the previous version, if links to that one go on working
--
-- A layout of the first release has no `version`, and is version 1.

-- The name of a version's index. An ID is that name, or pg_, eight random digits, _ and that name.
-- The views and internal/catalog/consumers.sql repeat this.
CREATE OR REPLACE FUNCTION pgrank.public_name(id text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN regexp_replace(id, '^pg_.{8}_', '');

CREATE OR REPLACE FUNCTION pgrank.new_id(index_name text) RETURNS text
LANGUAGE sql
RETURN format('pg_%s_%s', left(gen_random_uuid()::text, 8), index_name);

CREATE OR REPLACE FUNCTION pgrank.version_number(layout jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN coalesce((layout #> '{version, number}')::integer, 1);

-- The storage formats:
--
--   1   A node lists its children, and has totals of type bigint.
--   2   A child has its slot in the node above. Nodes are smaller, and have generations.
--
-- A version in format 1 is never repaired, only replaced. Until then it keeps the tree's functions that it was made with.
CREATE OR REPLACE FUNCTION pgrank.storage_format(layout jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN coalesce((layout #> '{version, format}')::integer, 1);

CREATE OR REPLACE FUNCTION pgrank.is_in_service(layout jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN NOT coalesce(layout -> 'version' ?| '{replaces, retired}', false);

-- An index's version in service; NULL if there is no such index.
CREATE OR REPLACE FUNCTION pgrank.in_service(index_name text) RETURNS pgrank.indexes
LANGUAGE sql STABLE
RETURN (SELECT i FROM pgrank.indexes i WHERE pgrank.public_name(i.name) = index_name AND pgrank.is_in_service(i.layout));

CREATE OR REPLACE FUNCTION pgrank.replacement_of(id text) RETURNS pgrank.indexes
LANGUAGE sql STABLE
RETURN (SELECT i FROM pgrank.indexes i WHERE i.name ^@ 'pg_' AND i.layout #>> '{version, replaces}' = id);

CREATE OR REPLACE FUNCTION pgrank.version(id text) RETURNS pgrank.indexes
LANGUAGE sql STABLE
RETURN (SELECT i FROM pgrank.indexes i WHERE i.name = id);

-- What the names of a version's own tables, B-trees and types start with.
CREATE OR REPLACE FUNCTION pgrank.prefix(number integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN number = 1 THEN '_' ELSE format('_v%s_', number) END;

-- The same with the index's schema before it.
CREATE OR REPLACE FUNCTION pgrank.own(id text, layout jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format('%I.%s', pgrank.public_name(id), pgrank.prefix(pgrank.version_number(layout)));

-- The same for a version's own functions, which psql's \df then lists after the public ones.
-- Consumer.Function in internal/catalog repeats this.
CREATE OR REPLACE FUNCTION pgrank.own_function(id text, layout jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN pgrank.storage_format(layout) = 1 THEN pgrank.own(id, layout)
            ELSE format('%I.v%s__', pgrank.public_name(id), pgrank.version_number(layout)) END;

-- The number of the version that an object in an index's schema belongs to; NULL if it is the whole index's.
CREATE OR REPLACE FUNCTION pgrank.owning_version(object_name text) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN coalesce(substring(object_name FROM '^_v([0-9]+)_')::integer, substring(object_name FROM '^v([0-9]{1,9})__')::integer,
                CASE WHEN object_name ~ '^_(?!default|definition$|old[0-9]+_)' THEN 1 END);

CREATE OR REPLACE FUNCTION pgrank.default_collation(id text, layout jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format('%I.%s', pgrank.public_name(id), coalesce(layout #>> '{version, collation}', '_default'));

-- Makes the sessions that add or remove an index's versions take turns.
CREATE OR REPLACE FUNCTION pgrank.lock_index(index_name text) RETURNS void
LANGUAGE sql
RETURN pg_advisory_xact_lock(hashtext('pgrank index'), hashtext(index_name));

-- The same, and waits for the daemon's transactions on the index. The daemon locks a version's position before
-- anything else of the version, and that of the version in service first.
CREATE OR REPLACE FUNCTION pgrank.lock_versions(index_name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgrank.lock_index(index_name);
    PERFORM FROM pgrank.positions p JOIN pgrank.indexes i USING (name) WHERE pgrank.public_name(i.name) = index_name
    ORDER BY pgrank.version_number(i.layout) FOR UPDATE OF p;
END
$$;
