-- The queries that an index stands for on its source.

-- Terms as SQL writes them; NULL if there are none.
CREATE OR REPLACE FUNCTION pgrank.print_terms(terms jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT string_agg(concat_ws(' ',
               quote_ident(t ->> 'name'),
               'COLLATE ' || regexp_replace(t ->> 'collation', '^pg_catalog\.', ''),
               CASE WHEN (t -> 'descending')::boolean THEN 'DESC' END,
               CASE t ->> 'nulls_first' WHEN 'true' THEN 'NULLS FIRST' WHEN 'false' THEN 'NULLS LAST' END), ', ' ORDER BY n)
    FROM jsonb_array_elements(terms) WITH ORDINALITY l (t, n));

-- Items {name, sql} as a select list; NULL if there are none.
CREATE OR REPLACE FUNCTION pgrank.print_select(items jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT string_agg(concat_ws(' AS ', i ->> 'sql', nullif(quote_ident(i ->> 'name'), i ->> 'sql')), ', ' ORDER BY n)
    FROM jsonb_array_elements(items) WITH ORDINALITY l (i, n));

-- The query whose rows are an index's entries, under the names that things have now.
CREATE OR REPLACE FUNCTION pgrank.entries_query(i pgrank.indexes) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN i.definition ? 'query'
            THEN pgrank.print_expression(pgrank.current_query(i) ->> 'query', coalesce((i.definition -> 'money_scale')::integer, 2))
            ELSE format(E'SELECT %s\n      FROM %s%s%s',
                pgrank.print_expression(pgrank.print_select(i.layout -> 'outputs'), coalesce((i.definition -> 'money_scale')::integer, 2)),
                coalesce(i.layout -> 'table_names' ->> 0, i.source_table),
                E'\n      WHERE ' || pgrank.print_expression(i.layout ->> 'where', coalesce((i.definition -> 'money_scale')::integer, 2)),
                E'\n      GROUP BY ' || (SELECT string_agg(n::text, ', ') FROM generate_series(1, jsonb_array_length(i.definition -> 'group_by')) n)) END;

-- The query whose answer on the source an index must equal.
CREATE OR REPLACE FUNCTION pgrank.defining_query(i pgrank.indexes) RETURNS text
LANGUAGE sql STABLE
RETURN format(
    E'SELECT rank() OVER w, dense_rank() OVER w,\n'
     '       row_number() OVER (%1$sORDER BY %3$s), *\n'
     'FROM (%4$s) entries\n'
     'WINDOW w AS (%1$sORDER BY %2$s)',
    'PARTITION BY ' || pgrank.print_terms(i.definition -> 'partition_by') || ' ',
    pgrank.print_terms(i.definition -> 'order_by'),
    concat_ws(', ', pgrank.print_terms(i.definition -> 'order_by'), pgrank.print_terms(i.definition -> 'tie_break'),
              (SELECT string_agg(quote_ident(k ->> 'name'), ', ') FROM jsonb_array_elements(i.layout -> 'key') k)),
    pgrank.entries_query(i));
