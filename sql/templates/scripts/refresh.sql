-- Fills an index afresh from its table, which is in this database.
SELECT {{schema}}._clear();
{{#user_functions}}CREATE FUNCTION {{schema}}._refresh() RETURNS void LANGUAGE sql {{> as_user}}{{/user_functions}}
WITH new_rows AS {{> side}}
{{#input}}{{> insert_rows}}{{/input}};
{{#user_functions}}
END;
SELECT {{schema}}._refresh();
DROP FUNCTION {{schema}}._refresh();
{{/user_functions}}
SELECT {{schema}}._index();
SELECT {{schema}}._settle();
