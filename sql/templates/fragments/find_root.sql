-- Sets `root` to the root of `probe`'s partition, or all NULL if that is empty.
SELECT n.* INTO root FROM {{schema}}._node n WHERE n.id = (SELECT b.id FROM ({{> first_cut}}) b) AND {{> answers}};
IF NOT FOUND THEN
    PERFORM pgrank.require_answer({{index_name}});
END IF;
