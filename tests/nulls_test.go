package tests

import "testing"

func TestValueIsTakenForNotNullOnlyWhereThatIsProven(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(installScript(t) + `;
		CREATE TABLE scores (id int PRIMARY KEY, a int, b int NOT NULL, "{note}" text NOT NULL, ends timestamp NOT NULL);
		INSERT INTO scores VALUES (1, 1, 1, 'x', '2026-01-01'), (2, NULL, 0, '', 'infinity');
		CREATE FUNCTION pg_catalog.round(int, text) RETURNS int LANGUAGE sql IMMUTABLE RETURN nullif($1, 0);
		CREATE FUNCTION pg_catalog.matches(int, text) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN nullif($1, 0) > 0;
		CREATE OPERATOR pg_catalog.= (LEFTARG = int, RIGHTARG = text, FUNCTION = pg_catalog.matches)`)

	for expression, nullable := range map[string]bool{
		`coalesce(a, nullif(b, 0))`:                      true,
		`coalesce(a, round(b, 'x'))`:                     true,
		`coalesce(a::text, substring("{note}", 'x'))`:    true,
		`coalesce(a, (ARRAY[1])[b], NULL)`:               true,
		`CASE WHEN b > 0 THEN 1 END`:                     true,
		`CASE WHEN b > 0 THEN 1 ELSE a END`:              true,
		`greatest(a, nullif(b, 0))`:                      true,
		`a > 0 OR b > 0`:                                 true,
		`ends::time`:                                     true,
		`extract(month FROM ends)`:                       true,
		`b IS DISTINCT FROM "{note}"`:                    true,
		`a IS DISTINCT FROM b`:                           false,
		`coalesce(a, 0)`:                                 false,
		`coalesce(a, coalesce(nullif(b, 0), 0)) + 1`:     false,
		`coalesce(b, nullif(a, 0))`:                      false,
		`coalesce(a, greatest(a, 0))`:                    false,
		`CASE WHEN a > 0 THEN b ELSE -b END`:             false,
		`"{note}" COLLATE "C"`:                           false,
		`a IS NULL`:                                      false,
		`length("{note}" || 'x') * round(b::numeric, 1)`: false,
	} {
		const taken = `SELECT (pgrank.plan_expression(pgrank.describe('scores'::regclass), $1) -> 'nullable')::boolean`
		if got := value[bool](e.source, taken, expression); got != nullable {
			t.Errorf("%s is taken as nullable: %t", expression, got)
		}
		if got := value[bool](e.source, `SELECT bool_or((`+expression+`) IS NULL) FROM scores`); got != nullable {
			t.Errorf("%s gives NULL: %t", expression, got)
		}
	}

	// Every function that is trusted is tried on the values at the edges of its arguments' types.
	e.source.exec(`
		DO $$
		DECLARE
			edges CONSTANT text[] := '{0, -1, "", NaN, infinity, -infinity, UTC, day, 2026-01-01}';
			trial record;
			gives_null boolean;
			tried integer := 0;
		BEGIN
			CREATE TEMPORARY TABLE edge (type oid, literal text);
			FOR trial IN SELECT t.oid, format('%L::%s', e, format_type(t.oid, -1)) AS literal FROM pg_type t, unnest(edges) e
			             WHERE t.typcategory IN ('B', 'D', 'N', 'S', 'T') AND t.typtype = 'b' LOOP
				BEGIN
					EXECUTE 'SELECT ' || trial.literal;
					INSERT INTO edge VALUES (trial.oid, trial.literal);
				EXCEPTION WHEN OTHERS THEN
				END;
			END LOOP;
			FOR trial IN
				SELECT format('%I(%s)', proname, concat_ws(', ', a.literal, b.literal, c.literal)) AS call
				FROM (SELECT * FROM pg_proc WHERE provolatile = 'i' AND pgrank.gives_no_null(oid) OFFSET 0) p
				JOIN edge a ON a.type = proargtypes[0] LEFT JOIN edge b ON b.type = proargtypes[1] LEFT JOIN edge c ON c.type = proargtypes[2]
				WHERE num_nonnulls(a.type, b.type, c.type) = pronargs
			LOOP
				BEGIN
					EXECUTE format('SELECT %s IS NULL', trial.call) INTO gives_null;
					ASSERT NOT gives_null, trial.call || ' is NULL';
					tried := tried + 1;
				EXCEPTION WHEN data_exception OR feature_not_supported OR internal_error THEN
				END;
			END LOOP;
			ASSERT tried > 1000, 'too few calls were tried';
		END $$`)
}

func TestOrderThatCanBeNullTakesItsFirstNull(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE scores (id int PRIMARY KEY, a int, b int NOT NULL);
		INSERT INTO scores SELECT id, nullif(id % 3, 0), id FROM generate_series(1, 12) id`)
	rows := definition{name: "rows", table: "scores", key: "id", selects: "coalesce(a, nullif(b, 0)) AS score", orderBy: "score"}
	groups := definition{name: "groups", table: "scores", groupBy: "id % 3 AS team", selects: "coalesce(max(a), nullif(min(b), 0)) AS score", orderBy: "score"}
	earlier := rows
	earlier.name = "earlier"
	e.create(earlier)
	// An earlier release laid it out for no NULLs.
	e.source.exec(`
		UPDATE pgrank.consumers SET layout = jsonb_set(layout, '{columns, 1, nullable}', 'false');
		SELECT pgrank.drop_objects('earlier'), pgrank.generate('earlier', true)`)
	e.buildOnce(rows, groups)

	e.source.exec(`UPDATE scores SET b = 0 WHERE id = 3`)
	e.run("run", "--once")
	for _, d := range []definition{rows, groups, earlier} {
		e.compareRanks(d)
	}

	if e.source.version() >= 18 {
		e.source.exec(`ALTER TABLE scores ADD NOT NULL a NOT VALID`)
		unchecked := definition{name: "unchecked", table: "scores", key: "id", orderBy: "a"}
		e.buildOnce(unchecked)
		e.compareRanks(unchecked)
	}
}
