-- Matching the names in a query with the relations of a description, also after they have been renamed.

-- The names in a query that may be those of relations, as source/relations.sql takes them.
CREATE OR REPLACE FUNCTION pgrank.table_names(query text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_object('name', token)), '[]') FROM pgrank.query_tokens(query) WHERE is_table);

-- The current names of the columns that were renamed, each with the name that the definition has. A name
-- goes before a number, which holds only in the same relation.
CREATE OR REPLACE FUNCTION pgrank.renamed_columns(known jsonb, relation jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_object_agg(c.key, k -> 'name')
    FROM jsonb_array_elements(known -> 'columns') k, jsonb_each(relation -> 'columns') c
    WHERE NOT relation -> 'columns' ? (k ->> 'name') AND NOT jsonb_path_query_array(known, '$.columns[*].name') ? c.key
      AND CASE WHEN known -> 'oid' = relation -> 'oid' THEN c.value -> 'number' = k -> 'number' ELSE c.key = k ->> 'last' END);

-- The relations that a query names, as pgrank.examine_query takes them. `names` are those that were looked up for it.
CREATE OR REPLACE FUNCTION pgrank.relations_of(query text, description jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT coalesce(jsonb_agg(relation || jsonb_strip_nulls(jsonb_build_object(
               'called', wanted -> 'name', 'renamed', pgrank.renamed_columns(known, relation))) ORDER BY wanted), '[]')
    FROM jsonb_array_elements(pgrank.table_names(query)) wanted,
         jsonb_path_query_first(names, '$[*] ? (@.name == $name)', wanted) known,
         jsonb_array_elements(description -> 'relations') relation
    WHERE coalesce(relation -> 'oid' = known -> 'found', relation -> 'name' = wanted -> 'name') AND (relation -> 'oid')::bigint >= 16384);

-- A description with the name and the OID of the first table that a printed query reads, through any views.
CREATE OR REPLACE FUNCTION pgrank.with_first_table(description jsonb, query text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN description || coalesce((
    WITH RECURSIVE reached (places, views, relation) AS (
        SELECT '{}'::integer[], '{}'::text[], jsonb_build_object('view', jsonb_build_object('query', query))
        UNION ALL
        SELECT r.places || u.n, r.views || u.name, next
        FROM reached r, pgrank.table_uses(r.relation #>> '{view, query}') u, jsonb_array_elements(description -> 'relations') next
        WHERE r.relation #>> '{view, query}' IS NOT NULL AND next ->> 'name' = u.name AND u.name <> ALL (r.views))
    SELECT jsonb_build_object('name', relation -> 'name', 'oid', relation -> 'oid') FROM reached WHERE relation ->> 'kind' <> 'v' ORDER BY places LIMIT 1), '{}');

-- A description as the functions for one table take it.
CREATE OR REPLACE FUNCTION pgrank.one_relation(description jsonb, relation jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN relation || jsonb_build_object('session', description -> 'session');

-- The field `relations` of a layout. `names` are those of the description.
CREATE OR REPLACE FUNCTION pgrank.identify_relations(relations jsonb, examined jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_agg(jsonb_build_object(
               'name', r -> 'called', 'view', r ->> 'kind' = 'v', 'oid', r -> 'oid', 'last', r -> 'name',
               'columns', ARRAY(
                   SELECT jsonb_build_object('name', given, 'number', r -> 'columns' -> name -> 'number', 'last', name, 'type', coalesce(
                       jsonb_path_query_first(names, '$[*] ? (@.name == $table).columns[*] ? (@.name == $column).type',
                                              jsonb_build_object('table', r -> 'called', 'column', given)),
                       r -> 'columns' -> name -> 'base_type'))
                   FROM jsonb_array_elements_text(examined -> 'uses' -> (r ->> 'name')) name, coalesce(r -> 'renamed' ->> name, name) given)) ORDER BY r -> 'called')
    FROM jsonb_array_elements(relations) r WHERE examined -> 'uses' ? (r ->> 'name'));
