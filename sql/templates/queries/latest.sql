-- The greatest stamp, or NULL. A time after $1 does not count, since rows can yet be stamped before it.
SELECT {{^stamped}}NULL{{/stamped}}{{#stamped}}
    (SELECT {{#stamp_is_time}}least(max(v.{{stamp}}), given.time::{{stamp_type}}){{/stamp_is_time}}
            {{^stamp_is_time}}max(v.{{stamp}}){{/stamp_is_time}} FROM {{relation}} v){{/stamped}}::text
FROM (SELECT $1::timestamptz AS time) given
