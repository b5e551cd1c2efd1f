-- A view's condition: true, or an error if the index has no whole answer. Calling the function here
-- would take the right to execute it from whoever reads a user's view over this one. The domain calls
-- it only when the cast is reached, and the subquery keeps the planner from reaching it. A link always does.
-- Needs in scope: id
-- Needs in SQL: nothing
coalesce(nullif({{> answers}} AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY[{{id}}]::text)::pgrank.answering[] IS NOT NULL)
