-- Fills an index afresh from its tables, which are in this database. One statement reads them all, and so at one moment.
{{#input}}SELECT {{fn}}clear();{{/input}}
{{#from_query}}{{#inputs}}SELECT {{fn}}clear();{{/inputs}}{{/from_query}}

{{#user_functions}}CREATE FUNCTION {{fn}}refresh() RETURNS void LANGUAGE sql {{> as_user}}{{/user_functions}}
{{#input}}WITH new_rows AS {{> side}} {{> insert_rows}};{{/input}}
{{#from_query}}WITH {{#inputs , }}copy{{copy}} AS (WITH new_rows AS {{> side}} {{> insert_rows}}){{/inputs}} SELECT;{{/from_query}}
{{#user_functions}}
END;
SELECT {{fn}}refresh();
DROP FUNCTION {{fn}}refresh();
{{/user_functions}}

{{#input}}SELECT {{fn}}index(), {{fn}}settle();{{/input}}
{{#from_query}}
{{#inputs}}SELECT {{fn}}index(), {{fn}}analyze();{{/inputs}}
SELECT {{fn}}uncount(), {{fn}}settle_query(true, now());
{{/from_query}}
