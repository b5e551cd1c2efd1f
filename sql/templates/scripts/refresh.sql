-- Fills an index afresh from its tables, which are in this database. One statement reads them all, and so at one moment.
{{#input}}SELECT {{own}}clear();{{/input}}
{{#from_query}}{{#inputs}}SELECT {{own}}clear();{{/inputs}}{{/from_query}}

{{#user_functions}}CREATE FUNCTION {{own}}refresh() RETURNS void LANGUAGE sql {{> as_user}}{{/user_functions}}
{{#input}}WITH new_rows AS {{> side}} {{> insert_rows}};{{/input}}
{{#from_query}}WITH {{#inputs , }}copy{{copy}} AS (WITH new_rows AS {{> side}} {{> insert_rows}}){{/inputs}} SELECT;{{/from_query}}
{{#user_functions}}
END;
SELECT {{own}}refresh();
DROP FUNCTION {{own}}refresh();
{{/user_functions}}

{{#input}}SELECT {{own}}index(), {{own}}settle();{{/input}}
{{#from_query}}
{{#inputs}}SELECT {{own}}index(), {{own}}analyze();{{/inputs}}
SELECT {{own}}uncount(), {{own}}settle_query(true, now());
{{/from_query}}
