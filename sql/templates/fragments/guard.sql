-- A view's condition: true, or an error if the index has no whole answer. Calling the function here
-- would take the right to execute it from whoever reads a user's view over this one. The domain calls
-- it only when the cast is reached, and the subquery keeps the planner from reaching it. A link always does.
--
-- A view with one item in its FROM list must write its other conditions inside EXISTS. Without that, PostgreSQL 16 and
-- later move the guard up into a reader's outer join, which never checks it while the side tables are empty.
-- The planner removes the EXISTS itself, so the plan is the same.
-- Needs in scope: id
-- Needs in SQL: nothing
coalesce(nullif({{> answers}} AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY[{{id}}]::text)::pgrank.answering[] IS NOT NULL)
