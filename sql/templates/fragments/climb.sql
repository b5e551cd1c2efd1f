-- Goes up from `cut` to the root, and adds up what comes before it. One statement that is run for each level costs
-- less than a join of them all. INTO stops at the first row, and so needs no LIMIT, which would be one more plan node.
-- Needs in scope: own, several_terms, slotted
-- Needs in SQL: cut, a record with the columns of uncounted_cut, whose id, node and slot are used up
LOOP
    SELECT n.parent, {{#slotted}}n.slot{{/slotted}}{{^slotted}}n.id{{/slotted}},
           cut.entries_before + coalesce(n.entries[{{> place}} - 1], 0), cut.ties_before + coalesce(n.ties[{{> place}} - 1], 0)
           {{#several_terms}}, coalesce(cut.size, n.entries[{{> place}}] - coalesce(n.entries[{{> place}} - 1], 0)){{/several_terms}}
    INTO cut.node, {{#slotted}}cut.slot{{/slotted}}{{^slotted}}cut.id{{/slotted}}, cut.entries_before, cut.ties_before {{#several_terms}}, cut.size{{/several_terms}}
    FROM {{own}}node n WHERE n.id = cut.node {{> newest}};
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
