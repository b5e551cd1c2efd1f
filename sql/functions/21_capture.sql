-- How an index learns of changes: from the WAL, or by polling with or without a stamp, which is a
-- column that every write raises.

-- wal, xmin, or column: and the stamp's name as SQL writes it.
CREATE OR REPLACE FUNCTION pgrank.parse_capture(typed text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    part text[] := regexp_match(coalesce(typed, 'wal'), '^\s*(?:(wal|xmin)|column\s*:\s*(\S.*))\s*$', 'i');
BEGIN
    IF part IS NULL THEN
        PERFORM pgrank.refuse('invalid_parameter_value', format('cannot read --capture %s', left(typed, 200)),
            'Use wal, xmin, or column: and the name of a column, as in column:updated_at.');
    END IF;
    RETURN coalesce(lower(part[1]), 'column:' || quote_ident(pgrank.parse_name(part[2])::name));
END
$$;

-- The stamp as {name, type}, or NULL if the capture has none.
CREATE OR REPLACE FUNCTION pgrank.plan_stamp(source jsonb, capture text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    name text := pgrank.parse_name(substring(capture FROM '^column:(.*)'));
    described jsonb := source -> 'columns' -> name;
BEGIN
    IF name IS NULL THEN
        RETURN NULL;
    ELSIF described IS NULL THEN
        PERFORM pgrank.refuse('undefined_column', format('column "%s" of --capture does not exist in %s', name, source ->> 'name'),
            pgrank.column_names(source));
    ELSIF described ->> 'base_type' <> ALL ('{timestamp with time zone, timestamp without time zone, smallint, integer, bigint}') THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('column "%s" of --capture has type %s', name, described ->> 'type'),
            'Name one that every write sets to the time or from a sequence, or use --capture xmin.');
    END IF;
    RETURN jsonb_build_object('name', name, 'type', described -> 'base_type');
END
$$;

-- Warns of what makes polling by a stamp slow or late.
CREATE OR REPLACE FUNCTION pgrank.review_stamp(source jsonb, name text) RETURNS void
LANGUAGE plpgsql STRICT AS $$
BEGIN
    IF NOT (source -> 'columns' -> name -> 'indexed')::boolean THEN
        RAISE WARNING 'column "%" has no index, so every poll will read all of %', name, source ->> 'name'
            USING HINT = format('Run CREATE INDEX CONCURRENTLY ON %s (%I).', source ->> 'name', name);
    END IF;
    IF (source -> 'columns' -> name -> 'nullable')::boolean THEN
        RAISE WARNING 'column "%" can be NULL, and only reconciling finds a row where it is', name
            USING HINT = 'Set it in every INSERT and UPDATE, and declare it NOT NULL.';
    END IF;
END
$$;
