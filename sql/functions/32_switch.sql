-- Putting a replacement into service. internal/build/switch.go has the daemon's part.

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

-- Puts a replacement into service: a filled one, or a pending one in place of another. The caller has locked the positions of both versions.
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
    UPDATE pgrank.indexes i SET state = CASE i.state WHEN 'pending' THEN 'pending' ELSE 'ready' END, error = NULL, layout = i.layout #- '{version, replaces}'
    WHERE i.name = id;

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
    PERFORM pgrank.add_comments(index_name);
    EXECUTE coalesce(grants, '');
    FOR o IN SELECT * FROM jsonb_to_recordset(changed) AS c (class regclass, object oid, name text) ORDER BY c.class::text LOOP
        PERFORM pgrank.forward(index_name, o.class, o.object, o.name);
    END LOOP;
END
$$;
