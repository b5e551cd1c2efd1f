-- Opens the body of a function whose statement calls users' functions, which read their literals under
-- the user's settings. So the statement itself must not read the daemon's text.
-- Needs in scope: search_path, user_settings
-- Needs in SQL: a CREATE FUNCTION before it; END after the body
{{user_settings}}
{{> in_user_path}}
