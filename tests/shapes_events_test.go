package tests

// The tables whose indexes filter, compute and group. Where equal values print differently, as 1.0
// and 1.00 do, PostgreSQL may show either as a group's key or its least value, so none here is.
var eventShapes = []table{
	{
		name: "games", key: "id",
		columns: []column{
			{"id", "integer", numbered("%d", 3000)},
			{"player", "integer NOT NULL", numbered("%d", 40)},
			{"team", "text COLLATE dictionary", oneOf("red", "Red", "blå", "").orNull()},
			{"played", "timestamptz NOT NULL", numbered("2024-01-1%d 23:30:00-08", 10).or(5, instants)},
			{"points", "integer NOT NULL", drifting(20)},
			{"bonus", "bigint", numbered("%d", 5).or(9, oneOf("9223372036854775807", "-9223372036854775808")).orNull()},
			{"won", "boolean", oneOf("t", "f").orNull()},
			{"voided", "boolean NOT NULL", oneOf("f", "f", "f", "t")},
			{"note", "text", awkwardText.or(12, long(2500, 1000)).orNull()},
		},
		drifts: "points = points + 3, voided = voided <> (id % 5 = 0)",
		indexes: []definition{
			{name: "all_time", groupBy: "player", selects: "sum(points) AS points, count(*) AS games", orderBy: "points DESC", tieBreak: "games"},
			{
				name: "weekly", where: "NOT voided", groupBy: "date_trunc('week', played AT TIME ZONE 'UTC')::date AS week, player",
				selects: "sum(points) AS points, min(played) AS first_game", partitionBy: "week", orderBy: "points DESC", tieBreak: "first_game",
			},
			{
				name: "league", groupBy: "team, player % 7 AS squad", partitionBy: "team", orderBy: "points DESC, bonus DESC NULLS LAST",
				selects: `count(*) FILTER (WHERE won) * 3 + count(won) AS points, sum(bonus) AS bonus, avg(bonus) AS mean, count(note) AS notes,
					max(points) FILTER (WHERE NOT voided) - min(points) AS spread, (player % 7) * 10 AS shirt`,
			},
			{
				name: "recomputed", where: "points > -5", groupBy: "player", orderBy: "teams DESC, latest",
				selects: `count(DISTINCT team) AS teams, bool_or(won) AS ever_won, (array_agg(points ORDER BY played DESC, id))[1] AS latest,
					percentile_disc(0.5) WITHIN GROUP (ORDER BY bonus) FILTER (WHERE won) AS median, sum(points * 0.5::float8) AS halves,
					md5(string_agg(note, ',' ORDER BY id)) AS notes, sum(points) AS points`,
			},
			{name: "distinct_teams", groupBy: "team", orderBy: "team DESC NULLS LAST"},
			{name: "counted_games", where: "won AND NOT voided", selects: "note", orderBy: "points DESC"},
			{
				name: "ratios", where: "points <> 0", partitionBy: "odd", orderBy: "ratio DESC, label", tieBreak: "id DESC",
				selects: "100 / points AS ratio, player % 2 = 1 AS odd, upper(team) || '!' AS label, length(note) AS letters",
			},
		},
	},
	{
		name: "orders", key: "shop, number",
		columns: []column{
			{"shop", "text", oneOf("north", "south", "web")},
			{"number", "integer", numbered("%d", 1000)},
			{"customer", "smallint", numbered("%d", 50).orNull()},
			{"amount", "numeric", numbered("%d", 50).or(3, numbered("%d.125", 50)).or(6, numbered("-%d.50", 9)).or(25, oneOf("NaN", "Infinity", "-Infinity")).orNull()},
			{"price", "numeric(8, 2) NOT NULL", numbered("%d.5", 30).or(40, oneOf("NaN"))},
			{"tip", "money", numbered("%d.10", 5).orNull()},
			{"wait", "interval", numbered("%d min", 90).or(4, oneOf("1 day", "1 mon 2 days", "-3 hours")).orNull()},
			{"done", "percent", numbered("%d", 101)},
			{"urgency", "urgency NOT NULL", oneOf("low", "normal", "high", "blocker")},
		},
		alter:  "ADD taxed numeric(9, 1) GENERATED ALWAYS AS (price * 1.19) STORED",
		drifts: "price = price + 1, amount = amount * 1.0",
		indexes: []definition{
			{
				name: "spending", groupBy: "customer", orderBy: "total DESC NULLS LAST, mean",
				selects: `sum(amount) AS total, avg(amount) AS mean, sum(price) AS prices, avg(price) FILTER (WHERE shop <> 'web') AS usual,
					sum(tip) AS tips, sum(wait) AS waited, avg(wait) AS wait, min(wait) AS best, max(urgency) AS worst, avg(done) AS done`,
			},
			{name: "by_urgency", groupBy: "urgency, done / 10 AS tenth", selects: "sum(taxed) AS taxed, max(shop) AS shop", partitionBy: "urgency", orderBy: "taxed"},
			{name: "dearest", where: "urgency >= 'normal'", selects: "done::percent AS progress, taxed - price AS tax", orderBy: "taxed DESC NULLS LAST"},
		},
	},
}
