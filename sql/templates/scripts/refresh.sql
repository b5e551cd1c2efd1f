-- Fills an index afresh from its table, which is in this database.
SELECT {{schema}}._clear();
WITH new_rows AS {{> side}}
{{#input}}{{> insert_rows}}{{/input}};
SELECT {{schema}}._index();
SELECT {{schema}}._settle();
