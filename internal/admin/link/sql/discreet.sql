-- Keeps the transaction's parameters and inner statements, which can hold a password, out of the
-- server's log and statistics. Only a superuser may.
SELECT set_config('log_parameter_max_length', '0', true), set_config('pg_stat_statements.track', 'none', true)
WHERE current_setting('is_superuser')::boolean
