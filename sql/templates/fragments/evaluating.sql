-- The settings that a user's query runs under.
-- Needs in scope: search_path, time_zone, user_functions, user_settings
-- Needs in SQL: a CREATE FUNCTION before it
{{> planned}}
SET timezone = {{time_zone}}
{{user_settings}}
SET search_path = {{#user_functions}}{{search_path}}{{/user_functions}}{{^user_functions}}pg_catalog, pg_temp{{/user_functions}}
