-- What decides how this session reads a user's SQL. Keep in step with pgrank.read_session, which says what
-- the fields are. It runs under the user's search_path, so every name is qualified.
SELECT pg_catalog.jsonb_build_object(
    'schemas', ARRAY(SELECT name FROM pg_catalog.unnest(pg_catalog.current_schemas(true)) name WHERE NOT pg_catalog.starts_with(name, 'pg_temp_')),
    'money_scale', pg_catalog.scale(1::pg_catalog.money::numeric),
    'settings', pg_catalog.jsonb_build_object(
        'array_nulls', pg_catalog.current_setting('array_nulls'),
        'datestyle', pg_catalog.current_setting('datestyle'),
        'intervalstyle', pg_catalog.current_setting('intervalstyle'),
        -- A locale that writes money as C does need not exist on the target.
        'lc_monetary', CASE WHEN '-1234.567'::numeric::pg_catalog.money::pg_catalog.text OPERATOR(pg_catalog.=) '-$1,234.57'
                            THEN 'C' ELSE pg_catalog.current_setting('lc_monetary') END,
        'standard_conforming_strings', pg_catalog.current_setting('standard_conforming_strings'),
        'timezone_abbreviations', pg_catalog.current_setting('timezone_abbreviations'),
        'transform_null_equals', pg_catalog.current_setting('transform_null_equals'),
        'xmloption', pg_catalog.current_setting('xmloption')))
