-- Every row as coming to its group, and every entry as a group to look at.
-- Needs in scope: own, shifted
-- Needs in SQL: nothing
SELECT 1 AS diff, {{#shifted , }}e.{{column}}{{/shifted}} FROM {{own}}input e WHERE e.ordered
UNION ALL
SELECT 0, {{#shifted , }}{{#in_key}}e.{{column}}{{/in_key}}{{^in_key}}NULL{{/in_key}}{{/shifted}} FROM {{own}}entry e
