-- Fills an index afresh from its table, which is in this database.
SELECT {{own}}clear();
{{#user_functions}}CREATE FUNCTION {{own}}refresh() RETURNS void LANGUAGE sql {{> as_user}}{{/user_functions}}
WITH new_rows AS {{> side}}
{{#input}}{{> insert_rows}}{{/input}};
{{#user_functions}}
END;
SELECT {{own}}refresh();
DROP FUNCTION {{own}}refresh();
{{/user_functions}}
SELECT {{own}}index();
SELECT {{own}}settle();
