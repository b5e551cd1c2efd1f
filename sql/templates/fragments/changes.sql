-- The rows of `changes`.
-- Needs in scope: fn, own, user_functions
-- Needs in SQL: changes, the text of _change rows as an array
unnest({{#user_functions}}{{fn}}read_changes(changes){{/user_functions}}{{^user_functions}}changes::{{own}}change[]{{/user_functions}})
