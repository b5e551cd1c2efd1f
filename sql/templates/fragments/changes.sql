-- The rows of `changes`.
-- Needs in scope: own, user_functions
-- Needs in SQL: changes, the text of _change rows as an array
unnest({{#user_functions}}{{own}}read_changes(changes){{/user_functions}}{{^user_functions}}changes::{{own}}change[]{{/user_functions}})
