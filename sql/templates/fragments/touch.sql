-- Notes the keys that the paths lead to from `changed`, or with more than there is `room` for, all keys.
-- Needs in scope: paths, shared
-- Needs in SQL: changed, a WITH query of rows of the copy; room, a bigint
INSERT INTO {{shared}}touched
SELECT CASE WHEN count(*) <= room THEN array_agg(key) END
FROM ({{#paths UNION}}
    SELECT DISTINCT reached.key::text COLLATE "C" AS key FROM ({{> steps}} SELECT {{gives}} FROM changed {{#steps}}){{/steps}}) reached (key)
{{/paths}}) touched
HAVING count(*) > 0
