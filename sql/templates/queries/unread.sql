-- Which of the keys in the JSON array $3 a poll would read, as their places there, from 0.
SELECT given.place - 1
FROM jsonb_array_elements($3::jsonb) WITH ORDINALITY given (key, place),
LATERAL {{> given_key}} k,
LATERAL (SELECT FROM {{relation}} v, LATERAL (SELECT {{#identity , }}v.{{sql}} AS {{column}}{{/identity}}) e
         WHERE {{e.identity = k}} AND {{> unread}} LIMIT 1) found
