-- What each group that `shift` touches should now be, beside the entry that it has. Its key, and
-- whatever else is not aggregated, comes from its first row, so a group with no rows has no entry.
-- Needs in scope: aggregates, columns, counters, generated, grouping, held, identity, key, own, recomputed, results, watched
-- Needs in SQL: shift, a relation of _shift rows; counted, a boolean
SELECT held.ctid AS tid, v.ordered IS NOT NULL AS adds, held.ordered AS was_ordered, v.*,
       {{#watched}}held.{{column}} AS held_{{column}}, {{/watched}}
       held.ctid IS NULL OR v.ordered IS NULL OR record_image_ne(
           ROW({{#columns}}held.{{column}}::{{base_type}}, {{/columns}}held.ordered),
           ROW({{#columns}}v.{{column}}::{{base_type}}, {{/columns}}v.ordered)) AS differs
FROM (SELECT {{#grouping , }}r.{{column}}{{/grouping}}
             {{#counters}}, coalesce({{call}} FILTER (WHERE r.diff > 0 AND {{condition}}), '0')
                          - coalesce({{call}} FILTER (WHERE r.diff < 0 AND {{condition}}), '0') AS {{column}}{{/counters}}
      FROM shift r GROUP BY {{#grouping , }}r.{{column}}{{/grouping}}) touched
LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM {{own}}entry e WHERE e.keyed AND {{e.key = touched}} LIMIT 1) held ON true
LEFT JOIN LATERAL (
    SELECT r.ordered, {{#grouping}}r.{{column}}, {{/grouping}}s.*, results.*
    FROM (SELECT e.* FROM {{own}}input e WHERE e.ordered AND {{e.key = touched}}
          ORDER BY {{e.key FORWARD}}, {{e.identity FORWARD}} LIMIT 1) r,
    LATERAL (SELECT {{#counters , }}{{#trimmed}}trim_scale{{/trimmed}}(
                        (touched.{{column}} + coalesce(CASE WHEN counted THEN held.{{column}} END, '0'))::{{type}}) AS {{column}}{{/counters}}) s,
    LATERAL ({{> aggregates}} OFFSET 0) aggregates,
    LATERAL (SELECT {{#results , }}{{formula}} AS {{column}}{{/results}} FROM {{> source_row}}) results
    OFFSET 0) v ON true
WHERE held.ctid IS NOT NULL OR v.ordered
