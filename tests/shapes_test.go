package tests

// createTypes makes what the tables' columns need, on the source and on the target.
func (e *env) createTypes() {
	e.t.Helper()
	e.execBoth(`
		CREATE TYPE urgency AS ENUM ('low', 'normal', 'high', 'blocker');
		CREATE TYPE version AS (major integer, label text);
		CREATE DOMAIN percent AS integer NOT NULL CHECK (VALUE BETWEEN 0 AND 100);
		CREATE DOMAIN escalation AS urgency`)
	if !e.source.hasICU() {
		e.t.Log("this server was built without ICU, so C stands in for the other collations")
		e.execBoth(`CREATE COLLATION dictionary FROM "C"; CREATE COLLATION "Swedish" FROM "C"; CREATE COLLATION caseless FROM "C"`)
		return
	}
	e.execBoth(`
		CREATE COLLATION dictionary (provider = icu, locale = 'und');
		CREATE COLLATION "Swedish" (provider = icu, locale = 'sv');
		CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`)
}

func (d *database) hasICU() bool {
	d.t.Helper()
	return value[bool](d, `SELECT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu')`)
}

// table is a source table that a history writes to, with the indexes that follow it.
type table struct {
	name    string
	key     string
	columns []column
	alter   string // actions for ALTER TABLE
	drifts  string // an assignment that moves a row a little way through the order
	indexes []definition
}

type column struct {
	name, declaration string
	draw              generator
}

var shapes = []table{
	{
		name: "players", key: "id",
		columns: []column{
			{"id", "bigint", numbered("%d", 3000).or(40, oneOf("-9223372036854775808", "9223372036854775807", "9007199254740993"))},
			{"region", "text", oneOf("eu", "us", "").orNull()},
			{"league", "integer NOT NULL", numbered("%d", 2).or(30, numbered("%d", 9))},
			{"score", "integer NOT NULL", drifting(120).or(4, oneOf("0"))},
			{"level", "smallint", numbered("%d", 6).orNull()},
			{"name", "text", words.or(3, awkwardText).orNull()},
			{"bio", "text", awkwardText.or(12, long(2500, 1000)).orNull()},
		},
		drifts: "score = score + 7",
		indexes: []definition{
			{name: "plain", orderBy: "score DESC", selects: "name, bio AS about"},
			{name: "by_league", partitionBy: "league", orderBy: "score", tieBreak: "level DESC, name NULLS FIRST"},
			{name: "mixed", partitionBy: "region", orderBy: "level DESC NULLS LAST, score, name DESC"},
			{name: "long_ties", orderBy: "league DESC", tieBreak: "score DESC"},
			{name: "by_own_key", partitionBy: "region, level", orderBy: "id DESC"},
			{name: "all_tied", partitionBy: "region", orderBy: "region"},
		},
	},
	{
		name: "readings", key: "station, day",
		columns: []column{
			{"station", `text COLLATE dictionary`, words},
			{"day", "date", numbered("2024-02-1%d", 10).or(20, oneOf("infinity", "-infinity"))},
			{"celsius", "float8", floats.orNull()},
			{"wind", "real NOT NULL", floats},
			{"rain", "numeric", numerics.orNull()},
			{"taken", "timestamptz NOT NULL", instants},
			{"lasted", "interval", oneOf("1 day", "24 hours", "1 mon", "30 days", "-1 day +2 hours", "0").orNull()},
			{"sign", "float8", oneOf("0", "-0", "NaN").orNull()},
			{"log", "text", awkwardText.or(12, long(2500, 1000))},
		},
		alter:  "REPLICA IDENTITY FULL",
		drifts: "celsius = -celsius, rain = rain * 1.0, taken = taken + '1 hour'",
		indexes: []definition{
			{name: "floats", orderBy: "celsius DESC", selects: "log"},
			{name: "equal_partitions", partitionBy: "sign", orderBy: "rain NULLS FIRST, wind DESC", tieBreak: "day DESC"},
			{name: "times", partitionBy: "lasted", orderBy: "taken DESC", tieBreak: "celsius"},
			{name: "part_of_key", partitionBy: "day", orderBy: "lasted, rain DESC NULLS LAST"},
		},
	},
	{
		name: "tickets", key: "id",
		columns: []column{
			{"id", "uuid", numbered("%08x-0000-4000-8000-000000000000", 3000)},
			{"code", "varchar(8) NOT NULL UNIQUE", numbered("T-%d", 3000)},
			{"urgency", "urgency NOT NULL", oneOf("low", "normal", "high", "blocker")},
			{"raised", "escalation", oneOf("normal", "high", "blocker").orNull()},
			{"done", "percent", numbered("%d", 101)},
			{"open", "boolean", oneOf("t", "f").orNull()},
			{"path", "integer[]", numbered("{1,%d}", 9).or(2, oneOf("{}", "{NULL}", "{1}", "{1,NULL}", "{{1,2},{3,4}}", "[0:1]={1,2}")).orNull()},
			{"found_in", "version", oneOf("(1,a)", "(1,)", "(,)", `(2,"")`, `(2,"x,y")`, "(10,a)").orNull()},
			{"digest", "bytea NOT NULL", numbered(`\x00%02x`, 20).or(9, oneOf(""))},
			{"host", "inet", numbered("192.0.2.%d", 12).orNull()},
			{"detail", "json", oneOf(`{"a":  1}`, `[]`, `null`).orNull()},
		},
		alter:  "REPLICA IDENTITY USING INDEX tickets_code_key",
		drifts: "done = (done + 3) % 101",
		indexes: []definition{
			{name: "enums", partitionBy: "open", orderBy: "urgency DESC, done", selects: "detail"},
			{name: "domains", partitionBy: "raised", orderBy: "done DESC", tieBreak: "code DESC"},
			{name: "arrays", orderBy: "path, raised DESC", tieBreak: "digest, host"},
			{name: "composites", partitionBy: "urgency", orderBy: "found_in DESC NULLS LAST", tieBreak: "path NULLS FIRST"},
			{name: "all_nullable", orderBy: "found_in NULLS FIRST, open DESC NULLS LAST, host"},
		},
	},
	{
		name: "terms", key: "id",
		columns: []column{
			{"id", "numeric", numbered("%d.0", 500).or(2, numbered("%d.00", 500))},
			{"word", "text NOT NULL", words},
			{"swedish", `text COLLATE "Swedish"`, words.orNull()},
			{"tag", "text COLLATE caseless", oneOf("go", "Go", "GO", "sql", "SQL").orNull()},
			{"grade", "char(3) NOT NULL", oneOf("a", "a ", "a+", "B", "")},
		},
		drifts: "id = round(id, 3), tag = upper(tag), word = reverse(word)",
		indexes: []definition{
			{name: "collated", orderBy: `word COLLATE dictionary DESC, swedish`, tieBreak: "grade"},
			{name: "caseless", partitionBy: "tag", orderBy: "word COLLATE caseless", tieBreak: `word COLLATE "C" DESC`},
			{name: "caseless_first", orderBy: "tag DESC, swedish NULLS FIRST"},
			{name: "renamed", selects: "swedish AS word, word AS swedish", orderBy: `grade DESC, word COLLATE "C" NULLS FIRST`},
		},
	},
	{
		// A long body pushes even the key and the order column out of line.
		name: "documents", key: "path",
		columns: []column{
			{"path", "text", numbered("/%d", 500).or(2, long(150, 500))},
			{"title", "text", long(200, 30).or(2, words).orNull()},
			{"views", "integer NOT NULL", drifting(30)},
			{"body", "text NOT NULL", awkwardText.or(3, long(2100, 1000))},
		},
		alter:  "SET (toast_tuple_target = 128)",
		drifts: "views = views + 1",
		indexes: []definition{
			{name: "toasted", orderBy: "title, views DESC", selects: "body"},
		},
	},
}
