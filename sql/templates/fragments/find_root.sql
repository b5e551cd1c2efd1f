-- Sets `root` to the root of `probe`'s partition, or all NULL if that is empty.
-- Needs in scope: index_name, partition, schema
-- Needs in SQL: probe, with the partition's columns; root, a _node variable
SELECT n.* INTO root FROM {{own}}node n WHERE n.id = (SELECT b.id FROM ({{> first_cut}}) b) AND {{> answers}};
IF NOT FOUND THEN
    PERFORM pgrank.require_answer({{index_name}});
END IF;
