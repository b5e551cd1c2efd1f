-- The steps of a path, last first. Each leaves a bracket open for the values that it is to match.
-- Needs in scope: shared, steps
-- Needs in SQL: the start of the path after it, and the closing brackets
{{#steps}}SELECT {{gives}} FROM {{shared}}t{{copy}}_input WHERE keyed AND ordered AND ({{matches}}) {{equals}} ANY ({{/steps}}
