{{#from_query}}{{#answer}}
-- Returns some of the entries that are wrong, as [{kind, key}], all in one page. A query with several right answers
-- cannot say which those are, nor can any while the copies are ahead of the entries. Their seals still can.
CREATE OR REPLACE FUNCTION {{fn}}audit_groups(after_text text, OUT last text, OUT wrong jsonb)
LANGUAGE plpgsql STABLE {{> writer}} SET enable_seqscan = on AS $body$
#variable_conflict use_column
DECLARE
    kept CONSTANT pgrank.recomputations := (SELECT r FROM pgrank.recomputations r WHERE r.name = {{id}});
BEGIN
    IF {{ambiguous}} OR kept.owed IS NOT FALSE OR EXISTS (SELECT FROM {{own}}touched) THEN
        wrong := to_jsonb(ARRAY(
            SELECT jsonb_build_object('kind', 'changed', 'key', ARRAY[{{#key , }}r.{{column}}::text COLLATE "C"{{/key}}])
            FROM {{table}} r WHERE r.seal IS DISTINCT FROM {{> seal}} LIMIT 100000));
        RETURN;
    END IF;
    wrong := to_jsonb(ARRAY(
        WITH answer AS (SELECT r.*, {{> seal}} AS seal FROM {{fn}}whole_answer(kept.clock) r),
        held AS (SELECT e.ctid AS tid, e.* FROM {{table}} e)
        SELECT jsonb_build_object(
            'kind', CASE WHEN d.tid IS NULL THEN 'missing' WHEN d.adds THEN 'changed' ELSE 'extra' END,
            'key', ARRAY[{{#key , }}coalesce(d.{{column}}::text COLLATE "C", d.held_{{column}}::text){{/key}}])
        FROM ({{> differences}}) d LIMIT 100000));
END
$body$;
{{/answer}}{{/from_query}}
