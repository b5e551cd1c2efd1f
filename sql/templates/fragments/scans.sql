-- The rows that some keys need, each found through a B-tree and kept at hand.
-- Needs in scope: hash, hashed, scans, shared
-- Needs in SQL: $2, an array of keys; $3, whether NULL is one
WITH {{#scans , }}"pgrank scan {{number}}" AS MATERIALIZED (
    SELECT {{#overlapping}}DISTINCT ON (tid){{/overlapping}} * FROM ({{#links UNION ALL}}
        {{#from_keys}}
        SELECT ctid AS tid, * FROM {{shared}}t{{copy}}_input
        WHERE keyed AND ordered
          AND ({{matches}} {{equals}} ANY ({{#hashed}}ARRAY(SELECT {{hash}}(k) FROM unnest($2) k){{/hashed}}{{^hashed}}$2{{/hashed}})
               {{#nulls}}OR $3 AND {{matches}} IS NULL{{/nulls}})
        {{/from_keys}}
        {{^from_keys}}
        SELECT r.* FROM (SELECT DISTINCT {{gives}} FROM "pgrank scan {{parent}}") given ({{values}}),
        LATERAL (SELECT ctid AS tid, * FROM {{shared}}t{{copy}}_input WHERE keyed AND ordered AND ({{matches}}) {{equals}} ({{values}}) OFFSET 0) r
        {{/from_keys}}
    {{/links}}) r){{/scans}}
