-- $1 players. Scores are exponential: crowded with ties at the bottom, and spread out at the top.
INSERT INTO players (id, name, score)
SELECT id,
       ('{amber,bold,calm,dizzy,eager,fuzzy,grand,happy,icy,jolly,keen,lucky,merry}'::text[])[1 + id % 13] || '-' ||
       ('{ant,bear,crow,deer,eel,fox,gecko,heron,ibis,jay,koala,lynx,mole,newt,otter,puma,quail}'::text[])[1 + id % 17] || '-' ||
       id / (13 * 17),
       -1000 * ln(1 - random())
FROM generate_series(1, $1::bigint) id
