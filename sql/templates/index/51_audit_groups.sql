{{#groups}}
{{#user_functions}}
CREATE OR REPLACE FUNCTION {{fn}}compare_groups(after_text text, after {{own}}shift, counted boolean, OUT last text, OUT wrong jsonb)
LANGUAGE sql STABLE {{> as_user}}
    {{> compare_groups}};
END;
{{/user_functions}}

-- Derives afresh some groups that come after one, and returns those whose entries differ, as
-- [{kind, key}]. `last` is the next call's argument, or NULL if there are no more. It is read under
-- the settings that it was written under.
CREATE OR REPLACE FUNCTION {{fn}}audit_groups(after_text text, OUT last text, OUT wrong jsonb)
LANGUAGE plpgsql STABLE {{> writer}} {{user_settings}} SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
DECLARE
    after {{own}}shift := after_text::{{own}}shift;
    counted CONSTANT boolean := false;
BEGIN
    {{#user_functions}}SELECT * FROM {{fn}}compare_groups(after_text, after, counted){{/user_functions}}
    {{^user_functions}}{{> compare_groups}}{{/user_functions}}
    INTO last, wrong;
END
$body$;
{{/groups}}
