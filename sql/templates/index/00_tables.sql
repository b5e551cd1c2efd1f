-- Side tables name their columns by position (c1, c2, ...), so no column of the user's clashes with ours.

CREATE SCHEMA IF NOT EXISTS {{schema}};

{{#own_collation}}
-- The source database's default collation, which is not this database's.
CREATE COLLATION IF NOT EXISTS {{default_collation}} (provider = {{locale_provider}}, locale = {{locale}});
{{/own_collation}}

{{#sorted}}{{#nullable}}
CREATE DOMAIN {{own}}{{column}} AS {{argument_type}};
{{/nullable}}{{/sorted}}

-- The input has every source row, and is the table of entries too unless the index is grouped.
-- keyed is always true, and ordered says that the row passes the filter. Each is the predicate of
-- some indexes, so a query that names one can use no other, whatever the statistics say: a cached
-- plan must stay right as the table grows.
{{#input}}{{> table}}{{/input}}
{{#groups}}
{{> table}}
-- A source row coming to (+1) or leaving (-1) a group, with what it adds to the group's counters.
CREATE TYPE {{own}}shift AS (diff integer, {{#shifted , }}{{column}} {{base_type}}{{collate}}{{/shifted}});
{{/groups}}

-- A bucket holds the entries from its cut up to the next bucket's: at any commit, no more than
-- bucket_max of them. There are three kinds of cut:
--   0  before everything in the partition. This bucket stands for the partition, and shares its id
--      with the root of the partition's tree.
--   1  before all entries that have its order values
--   2  inside a long tie, before the entry with its tie-break and key values. The tie then starts
--      at a cut of kind 1, its head, so a shared rank never needs a count.
CREATE TABLE {{own}}bucket (
    id bigint PRIMARY KEY,
    node bigint NOT NULL,
    head bigint,
    slot integer NOT NULL,  -- its place in the node, from 1
    kind smallint NOT NULL,
    {{#sorted , }}{{column}} {{argument_type}}{{collate}}{{/sorted}}
) WITH ({{> vacuum}});
CREATE UNIQUE INDEX {{prefix}}bucket_first ON {{own}}bucket ({{#partitioned}}{{.partition FORWARD}}, {{/partitioned}}kind) WHERE kind = 0;
CREATE INDEX {{prefix}}bucket_cut ON {{own}}bucket ({{.value FORWARD}}, kind, {{.tie FORWARD}}) WHERE kind > 0;
CREATE INDEX {{prefix}}bucket_head ON {{own}}bucket (head) WHERE head IS NOT NULL;
CREATE INDEX {{prefix}}bucket_slot ON {{own}}bucket (node, slot);

-- entries[i] and ties[i] are running totals over the children in slots 1 to i, which are buckets at height 1.
-- A tie is a distinct order value, counted in the bucket where a cut of kind 1 for it would fall. Every
-- update logs the whole row, so a node does not list its children, and those at height 1 are small.
--
-- While a snapshot is held, every version of a row stays. So every eighth write raises the generation,
-- and a look-up that starts from the highest passes over a few versions at most.
CREATE TABLE {{own}}node (
    id bigint,
    parent bigint,
    generation bigint DEFAULT 0,
    slot integer,  -- its place in the parent, from 1
    height smallint NOT NULL,
    writes smallint NOT NULL DEFAULT 0,  -- in this generation
    entries integer[] NOT NULL,
    ties integer[] NOT NULL,
    PRIMARY KEY (id, generation)
) WITH ({{> vacuum}});
ALTER TABLE {{own}}node
    ALTER entries SET STORAGE PLAIN, ALTER ties SET STORAGE PLAIN, ALTER entries SET STATISTICS 0, ALTER ties SET STATISTICS 0,
    SET (fillfactor = 50);
CREATE INDEX {{prefix}}node_slot ON {{own}}node (parent, slot, generation) WHERE parent IS NOT NULL;

-- The nodes with their children in order, for changing the tree's shape and for checking it.
CREATE VIEW {{own}}branch AS
SELECT n.id, n.parent, n.height::integer,
       CASE WHEN n.height = 1 THEN ARRAY(SELECT b.id FROM {{own}}bucket b WHERE b.node = n.id ORDER BY b.slot)
            ELSE ARRAY(SELECT c.id FROM {{own}}node c WHERE c.parent = n.id ORDER BY c.slot) END AS children,
       n.entries::bigint[], n.ties::bigint[]
FROM {{own}}node n;

CREATE SEQUENCE {{own}}ids CACHE 32 OWNED BY {{own}}node.id;

-- Values to look for. Its types are wide enough for any argument.
CREATE TYPE {{own}}probe AS ({{#sorted , }}{{column}} {{argument_type}}{{collate}}{{/sorted}});

-- An entry coming to (+1) or leaving (-1) a place in the order.
CREATE TYPE {{own}}move AS (diff integer, {{#sorted , }}{{column}} {{argument_type}}{{collate}}{{/sorted}});

-- What the groups and the tree have yet to hear of, which no reader ever sees. NULL stands for everything.
CREATE TABLE {{own}}unsettled (moves {{input_move}}[]) WITH ({{> vacuum}});
ALTER TABLE {{own}}unsettled ALTER moves SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;

-- An entry in a run of them: how many come before it, how many before its tie, and which tie that is.
CREATE TYPE {{own}}sample AS (
    passed bigint, tie_start bigint, nth_tie bigint, {{#sorted , }}{{column}} {{argument_type}}{{collate}}{{/sorted}}
);

{{#input}}
{{> change_type}}
{{/input}}
