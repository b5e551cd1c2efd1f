-- The net change to one source row. A delete fills in only the identity. Where carried[i] is true,
-- column i keeps the value that the row with the origin's identity had before the batch.
-- Needs in scope: held, identity, own
-- Needs in SQL: nothing
CREATE TYPE {{own}}change AS (
    retracts boolean,
    adds boolean,
    carried boolean[],
    {{#identity}}origin_{{column}} {{base_type}}{{collate}}, {{/identity}}
    {{#held , }}{{column}} {{base_type}}{{collate}}{{/held}}
);
