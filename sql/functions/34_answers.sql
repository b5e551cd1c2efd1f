-- What a view or a function does when its own version has no answer in the reader's snapshot.
--
-- The catalog of objects is read as it is now, and pgrank.consumers in the snapshot. So around a switch, a
-- reader can run one version's objects in a snapshot that has another in service.

CREATE OR REPLACE FUNCTION pgrank.is_read_committed() RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('transaction_isolation') IN ('read committed', 'read uncommitted');

CREATE OR REPLACE FUNCTION pgrank.refuse_replaced(index_name text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE EXCEPTION 'rank index "%" was replaced during this transaction', index_name
        USING ERRCODE = 'serialization_failure', HINT = 'Run the transaction again.';
END
$$;

-- True, or an error if the index has no whole answer, or if a link would read that as the types it used to have.
-- A view passes the ID of its version, and a link the name of the index.
CREATE OR REPLACE FUNCTION pgrank.require_answer(index_name text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shapes CONSTANT text := current_setting('pgrank.link_shapes', true);
    known pgrank.indexes := pgrank.version(index_name);
    name CONSTANT text := pgrank.public_name(index_name);
BEGIN
    IF known.name IS NULL OR known.layout -> 'version' ? 'retired' THEN
        known := pgrank.in_service(name);
        PERFORM pgrank.refuse_replaced(name) WHERE name <> index_name AND known.name IS NOT NULL;
    END IF;
    IF shapes <> '' THEN
        IF (strpos(shapes, pgrank.shape_of(known)) > 0) IS NOT TRUE THEN
            RAISE EXCEPTION 'rank index "%" has changed or gone since it was linked', name
                USING ERRCODE = 'object_not_in_prerequisite_state', HINT = format('Run "replicator link %I" again.', name);
        END IF;
    END IF;

    IF known.state IN ('ready', 'stale') THEN
        RETURN true;
    ELSIF known.layout -> 'version' ? 'replaces' THEN
        -- A view cannot take a new snapshot, and a link's transaction is REPEATABLE READ whatever the reader's is.
        PERFORM pgrank.refuse_replaced(name)
        WHERE (known.state = 'building' AND known.filled_as_of IS NOT NULL AND (pgrank.is_read_committed() OR shapes <> '')) IS NOT TRUE;
        RETURN true;
    ELSIF known.state = 'failed' THEN
        RAISE EXCEPTION 'rank index "%" has failed: %', name, known.error
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  HINT = format('Remove the cause. The daemon tries again by itself, and at once after "replicator index rebuild %I".', name);
    ELSIF known.name = index_name THEN
        IF pgrank.is_certainly_empty(known) THEN
            RETURN true;
        END IF;
    END IF;
    RAISE EXCEPTION 'rank index "%" is not built yet', name
        USING ERRCODE = 'object_not_in_prerequisite_state',
              HINT = format('"replicator run" builds it, and the view pgrank.status shows its state. In a test, call pgrank.refresh(%L) after writing.', name);
END
$$;

DO $$
BEGIN
    ALTER DOMAIN pgrank.answering ADD CONSTRAINT answers CHECK (pgrank.require_answer(VALUE));
EXCEPTION WHEN duplicate_object THEN
    NULL;
END
$$;

-- For a function that has found nothing: false if that is its version's answer, and true if another version is in
-- service in the snapshot and the call can be made again in a new one. Otherwise it raises.
CREATE OR REPLACE FUNCTION pgrank.is_superseded(id text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (SELECT i.state FROM pgrank.consumers i WHERE i.name = id) IN ('ready', 'stale') THEN
        RETURN false;
    ELSIF coalesce((pgrank.in_service(pgrank.public_name(id))).name, id) = id THEN
        RETURN NOT pgrank.require_answer(id);
    END IF;
    PERFORM pgrank.refuse_replaced(pgrank.public_name(id)) WHERE NOT pgrank.is_read_committed();
    RETURN true;
END
$$;

-- Makes this session see the functions of the version in service, which must have the caller's interface. A session
-- reads the news of the catalog when it takes a lock that it does not hold, and a switch has the views locked until it has sent that news.
CREATE OR REPLACE FUNCTION pgrank.follow_switch(index_name text, interface integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_relation_size(to_regclass(format('%I.%I', index_name, view))) FROM unnest(pgrank.public_views()) view;
    PERFORM pgrank.refuse_replaced(index_name)
    WHERE coalesce(((pgrank.in_service(index_name)).layout #> '{version, interface}')::integer, 1) <> interface;
END
$$;
