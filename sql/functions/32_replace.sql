-- Adding a replacement beside the version in service, switching to it, and dropping what has left service.

-- What users see of a layout.
CREATE OR REPLACE FUNCTION pgrank.signature(layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_array(layout -> 'locale', jsonb_path_query_array(layout, '$.key[*].name'), (
    SELECT jsonb_agg(jsonb_build_array(o -> 'name', o -> 'type', o -> 'collation') ORDER BY n)
    FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) WITH ORDINALITY l (o, n)));

-- Records a version as pending, and makes its objects.
CREATE OR REPLACE FUNCTION pgrank.add_version(id text, source_table text, source jsonb, definition jsonb, layout jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgrank.indexes (name, source_table, table_oid, capture, definition, layout)
    VALUES (id, source_table, pgrank.first_table(layout, source), coalesce(layout -> 'current_definition', definition) ->> 'capture', definition, layout);
    INSERT INTO pgrank.positions (name) VALUES (id);
    PERFORM pgrank.generate(id, with_tables => true);
END
$$;

-- Adds a replacement with a planned layout. The caller holds pgrank.lock_index, and has discarded any other.
CREATE OR REPLACE FUNCTION pgrank.add_replacement(old pgrank.indexes, source_table text, source jsonb, definition jsonb, planned jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    index_name CONSTANT text := pgrank.public_name(old.name);
    id CONSTANT text := pgrank.new_id(index_name);
    number CONSTANT integer := 1 + greatest(pgrank.version_number(old.layout), (SELECT max(pgrank.owning_version(o.name)) FROM pgrank.objects(index_name) o));
    layout jsonb := pgrank.bare_layout(planned, pgrank.declared_outputs(planned, old.layout));
BEGIN
    -- The ranked row keeps declared types only where a reader or a user's view would notice their loss.
    IF pgrank.signature(layout) <> pgrank.signature(old.layout) AND NOT pgrank.has_dependents(index_name) THEN
        layout := pgrank.bare_layout(planned, '{}');
    END IF;
    PERFORM pgrank.add_version(id, source_table, source, definition, layout || jsonb_build_object('version', jsonb_strip_nulls(jsonb_build_object(
        'number', number, 'replaces', old.name,
        'collation', CASE WHEN layout -> 'locale' = old.layout -> 'locale' THEN old.layout #>> '{version, collation}' ELSE '_default_' || number END))));

    UPDATE pgrank.indexes i SET layout = jsonb_set(i.layout, '{version}', i.layout -> 'version' || CASE
        WHEN EXISTS (SELECT FROM pgrank.changed_objects(i)) THEN jsonb_build_object('interface', number)
        ELSE jsonb_build_object('interface', coalesce(old.layout #> '{version, interface}', '1'), 'link_shape', pgrank.shape_of(old)) END)
    WHERE i.name = id;
END
$$;

-- Drops a replacement, unless it has gone into service meanwhile.
CREATE OR REPLACE FUNCTION pgrank.discard_version(version pgrank.indexes) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pgrank.positions p WHERE p.name = version.name FOR UPDATE;  -- waits for its job's transaction, or for the switch
    DELETE FROM pgrank.indexes i WHERE i.name = version.name AND i.layout -> 'version' ? 'replaces';
    PERFORM pgrank.drop_objects(pgrank.public_name(version.name), pgrank.version_number(version.layout)) WHERE FOUND;
END
$$;

-- The SQL of the index's views and functions over a replacement, by the name of its template.
CREATE OR REPLACE FUNCTION pgrank.public_scripts(id text) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT jsonb_object_agg(t.name, pgrank.render_script(t.body, scope, t.name))
    FROM pgrank.indexes i, pgrank.public_scope(i) scope, pgrank.templates t WHERE i.name = id AND t.name ^@ 'public/'
$$;

-- What a switch had better wait for. `holder` is a transaction that has had one of the index's views locked for a
-- while, and behind which an attempt would only make readers queue. `older_snapshot` says whether some snapshot
-- may be older than the replacement's rows.
CREATE OR REPLACE FUNCTION pgrank.switch_obstacles(id text, OUT holder text, OUT older_snapshot boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    views CONSTANT oid[] := ARRAY(SELECT to_regclass(format('%I.%I', pgrank.public_name(id), v)) FROM unnest(pgrank.public_views()) v);
    holders text[];
BEGIN
    FOR look IN 1..2 LOOP
        SELECT array_agg(l.virtualtransaction), min(coalesce('pid ' || l.pid, 'a prepared transaction')) INTO holders, holder
        FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
        WHERE l.relation = ANY (views) AND l.granted AND (look = 1 OR l.virtualtransaction = ANY (holders));
        EXIT WHEN holders IS NULL OR look = 2;
        PERFORM pg_sleep(0.1);
    END LOOP;
    older_snapshot := EXISTS (
        SELECT FROM pg_stat_activity a, pgrank.consumers c
        WHERE c.name = id AND a.datname = current_database() AND a.pid <> pg_backend_pid() AND age(a.backend_xmin) >= age(c.xmin));
END
$$;

-- Locks an index's views. Readers queue meanwhile, so it waits no longer than `patience` for all of them
-- together. NULL leaves that to the caller's lock_timeout.
CREATE OR REPLACE FUNCTION pgrank.lock_views(index_name text, patience interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deadline CONSTANT timestamptz := clock_timestamp() + patience;
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    view regclass;
BEGIN
    FOR view IN SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE n.nspname = index_name AND c.relname = ANY (pgrank.public_views()) ORDER BY c.relname LOOP
        PERFORM set_config('lock_timeout', greatest(1000 * extract(epoch FROM deadline - clock_timestamp()), 1)::integer::text, true) WHERE patience IS NOT NULL;
        PERFORM pgrank.lock_view(view);
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END
$$;

-- Puts a filled replacement into service. The caller has locked the positions of both versions.
CREATE OR REPLACE FUNCTION pgrank.switch_version(id text, scripts jsonb, patience interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    index_name CONSTANT text := pgrank.public_name(id);
    new CONSTANT pgrank.indexes := pgrank.version(id);
    old CONSTANT pgrank.indexes := pgrank.version(new.layout #>> '{version, replaces}');
    changed CONSTANT jsonb := (SELECT jsonb_agg(o) FROM pgrank.changed_objects(new) o);
    in_place CONSTANT boolean := changed IS NULL AND to_regclass(format('%I.ranked', index_name)) IS NOT NULL;
    grants CONSTANT text := CASE WHEN changed IS NOT NULL THEN pgrank.grants(index_name) END;
    kept text[];
    o record;
BEGIN
    IF NOT in_place THEN
        PERFORM pgrank.lock_views(index_name, patience);
        PERFORM pgrank.check_dependents(new) WHERE pgrank.has_dependents(index_name);
    END IF;

    -- A function that is set aside can still be called by a statement that has just looked it up. Its version's
    -- row stays for a moment, so that such a call gets the old answer.
    DELETE FROM pgrank.positions p WHERE p.name = old.name;
    DELETE FROM pgrank.indexes i WHERE i.name = old.name AND changed IS NULL;
    UPDATE pgrank.indexes i SET layout = i.layout || jsonb_build_object('version', coalesce(i.layout -> 'version', '{}') || '{"retired": true}')
    WHERE i.name = old.name;
    INSERT INTO pgrank.retired (index_name, number) VALUES (index_name, pgrank.version_number(old.layout));
    UPDATE pgrank.indexes i SET state = 'ready', error = NULL, layout = i.layout #- '{version, replaces}' WHERE i.name = id;

    -- Replacing a function blocks nobody, so the views are locked as late as can be.
    IF in_place THEN
        kept := ARRAY(SELECT k.identity FROM pgrank.objects(index_name) k);
        PERFORM pgrank.run_rendered(value, key) FROM jsonb_each_text(scripts) WHERE key !~ 'views';
        PERFORM pgrank.define_retries(new);
        PERFORM pgrank.secure(index_name, kept);
        PERFORM pgrank.lock_views(index_name, patience);
        PERFORM pgrank.run_rendered(value, key) FROM jsonb_each_text(scripts) WHERE key ~ 'views';
        RETURN;
    END IF;

    FOR o IN SELECT * FROM jsonb_to_recordset(changed) AS c (class regclass, object oid, name text) LOOP
        EXECUTE format('ALTER %s RENAME TO %I',
            CASE o.class WHEN 'pg_class'::regclass THEN 'VIEW ' || o.object::regclass ELSE 'FUNCTION ' || o.object::regprocedure END,
            format('_old%s_%s', pgrank.version_number(old.layout), o.name));
    END LOOP;
    kept := ARRAY(SELECT k.identity FROM pgrank.objects(index_name) k);
    PERFORM pgrank.run_rendered(value, key) FROM (SELECT * FROM jsonb_each_text(scripts) ORDER BY key COLLATE "C") s;
    PERFORM pgrank.define_retries(new);
    PERFORM pgrank.secure(index_name, kept);
    EXECUTE coalesce(grants, '');
    FOR o IN SELECT * FROM jsonb_to_recordset(changed) AS c (class regclass, object oid, name text) ORDER BY c.class::text LOOP
        PERFORM pgrank.forward(index_name, o.class, o.object, o.name);
    END LOOP;
END
$$;

-- Drops a retired version's objects, and what only that version kept from being dropped.
CREATE OR REPLACE FUNCTION pgrank.drop_version(r pgrank.retired) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgrank.retired d WHERE (d.index_name, d.number) = (r.index_name, r.number);
    IF r.number > 0 THEN
        PERFORM pgrank.forget_version(r);
        PERFORM pgrank.drop_objects(r.index_name, r.number);
        PERFORM pgrank.drop_unused(r.index_name);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.forget_version(r pgrank.retired) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM pgrank.indexes i
    WHERE pgrank.public_name(i.name) = r.index_name AND pgrank.version_number(i.layout) = r.number AND i.layout -> 'version' ? 'retired'
$$;

-- Drops the retired versions that no open transaction can use, and reports whether others are left. Those are the
-- transactions that the first call after the switch finds open.
CREATE OR REPLACE FUNCTION pgrank.drop_retired() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' SET client_min_messages = warning AS $$
DECLARE
    open text[];
    r pgrank.retired;
BEGIN
    FOR r IN SELECT * FROM pgrank.retired WHERE since < now() - interval '1 second' FOR UPDATE SKIP LOCKED LOOP
        PERFORM pg_stat_clear_snapshot();
        open := ARRAY(SELECT l.virtualxid FROM pg_locks l JOIN pg_stat_activity a USING (pid)
                      WHERE l.locktype = 'virtualxid' AND l.granted AND a.datname = current_database() AND a.pid <> pg_backend_pid());
        BEGIN
            IF coalesce(r.transactions, open) && open THEN
                UPDATE pgrank.retired d SET transactions = open WHERE (d.index_name, d.number) = (r.index_name, r.number) AND d.transactions IS NULL;
                PERFORM pgrank.forget_version(r);
            ELSE
                PERFORM pgrank.drop_version(r);
            END IF;
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR dependent_objects_still_exist OR insufficient_privilege THEN
            NULL;  -- it is tried again
        END;
    END LOOP;
    RETURN EXISTS (SELECT FROM pgrank.retired);
END
$$;
