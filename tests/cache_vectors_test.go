package tests

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/cache"
	"github.com/pgrank/pgrank/codec"
)

var updateVectors = flag.Bool("update", false, "rewrite "+keyVectorsFile)

// keyVectorsFile is for readers in other languages. docs/packed-rows.md describes it.
const keyVectorsFile = "../cache/testdata/vectors.json"

// A keyVector is all that a Redis holds, and what reads of one cache in it give. It is made as
// docs/caches.md says, and with none of the daemon's code for keys.
type keyVector struct {
	About  string                       `json:"about"`
	Name   string                       `json:"name"`
	Hashes map[string]map[string]string `json:"hashes"` // fields and values are in hexadecimal
	Reads  []keyRead                    `json:"reads"`

	t       *testing.T
	root    string
	pattern *codec.Pattern
}

type keyRead struct {
	Key    []string          `json:"key"`
	Result string            `json:"result"` // row, none, unavailable or refused
	Row    map[string]string `json:"row,omitempty"`
}

// newKeyVector has a label in each bucket, and no rows. Its table has text columns: the key's, and "name".
func newKeyVector(t *testing.T, about, name, escaped string, buckets int, key ...string) *keyVector {
	columns := `{"name":"` + strings.Join(append(key, "name"), `","type":"text"},{"name":"`) + `","type":"text"}`
	document := `{"format":1,"version":1,"key":["` + strings.Join(key, `","`) + `"],"columns":[` + columns + `]}`
	pattern, err := codec.Parse([]byte(document))
	must(t, err)
	v := &keyVector{About: about, Name: name, Hashes: map[string]map[string]string{}, t: t, root: "pgrank:" + escaped, pattern: pattern}
	v.set("", "format", "1", "generation", "g1", "owner", "the daemon's")
	v.set(":g1", "pattern", document, "buckets", itoa(buckets), "settled", "9", "as_of", "1704533400000000")
	for bucket := range buckets {
		v.label(bucket, fmt.Sprintf("9 %d", buckets))
	}
	return v
}

func (v *keyVector) set(suffix string, pairs ...string) {
	if v.Hashes[v.root+suffix] == nil {
		v.Hashes[v.root+suffix] = map[string]string{}
	}
	for i := 0; i < len(pairs); i += 2 {
		v.Hashes[v.root+suffix][hex.EncodeToString([]byte(pairs[i]))] = hex.EncodeToString([]byte(pairs[i+1]))
	}
}

func (v *keyVector) label(bucket int, label string) { v.set(":g1:"+itoa(bucket), "\xff", label) }

// store puts a row where it belongs among so many buckets, and returns that bucket.
func (v *keyVector) store(buckets int, name string, key ...string) int {
	var row codec.Row
	for _, cell := range append(key, name) {
		row = append(row, []byte(cell))
	}
	value, err := v.pattern.Append(nil, row)
	must(v.t, err)
	field, span := strings.Join(key, "\x00"), 1
	for span <= buckets {
		span *= 2
	}
	bucket := int(crc32.ChecksumIEEE([]byte(field)) % uint32(span))
	if bucket >= buckets {
		bucket -= span / 2
	}
	v.set(":g1:"+itoa(bucket), field, string(value))
	return bucket
}

func (v *keyVector) expect(result string, key ...string) {
	v.Reads = append(v.Reads, keyRead{Key: key, Result: result})
}

func (v *keyVector) expectRow(name string, key ...string) {
	row := map[string]string{"name": name}
	for i, column := range v.pattern.Key() {
		row[column] = key[i]
	}
	v.Reads = append(v.Reads, keyRead{key, "row", row})
}

func keyVectors(t *testing.T) (vectors []*keyVector) {
	// Each of these has ten rows, of which those in the given bucket are unavailable.
	add := func(about string, buckets, unavailable int) *keyVector {
		v := newKeyVector(t, about, "players", "players", buckets, "id")
		for id := range 10 {
			if v.store(buckets, "player "+itoa(id), itoa(id)) == unavailable {
				v.expect("unavailable", itoa(id))
			} else {
				v.expectRow("player "+itoa(id), itoa(id))
			}
		}
		vectors = append(vectors, v)
		return v
	}
	const none = -1
	add("one bucket", 1, none).expect("none", "10")
	add("a power of two of buckets", 4, none).expect("none", "10")
	add("another number of buckets", 5, none).expect("none", "10")
	add("a hidden bucket whose step is settled", 2, none).label(1, "9 2 v")
	add("a hidden bucket whose step is not settled", 2, 1).label(1, "10 2 v")
	add("a bucket that is not hidden, and whose step is not settled", 2, none).label(1, "10 2")
	delete(add("a bucket that is lost", 2, 1).Hashes, "pgrank:players:g1:1")
	add("a bucket whose label is damaged", 2, 1).label(1, "nine")
	delete(add("a header that is lost", 1, 0).Hashes, "pgrank:players:g1")
	delete(add("a cache with no generation", 1, 0).Hashes["pgrank:players"], hex.EncodeToString([]byte("generation")))
	clear(add("an empty Redis", 1, 0).Hashes)

	split := add("buckets that were split after the header was read, in two rounds", 4, none)
	split.set(":g1", "buckets", "1")
	split.label(0, "9 3")
	split.expect("none", "10")

	newer := newKeyVector(t, "a later format", "players", "players", 1, "id")
	newer.store(1, "ann", "1")
	newer.set("", "format", "2")
	newer.expect("refused", "1")

	pairs := newKeyVector(t, "a name that is escaped, and a key of two columns", "Año 1:{a*b}!'()~-._+%", "A%C3%B1o+1%3A%7Ba%2Ab%7D%21%27%28%29~-._%2B%25", 3, "club", "who")
	for _, key := range [][]string{{"ab", "c"}, {"a", "bc"}, {"", ""}, {"長野", "ÿ🙂"}} {
		pairs.store(3, strings.Join(key, "/"), key...)
		pairs.expectRow(strings.Join(key, "/"), key...)
	}
	pairs.expect("none", "abc", "")
	pairs.expect("refused", "ab")
	pairs.expect("refused", "a\x00b", "c")
	return append(vectors, newer, pairs)
}

func TestCacheReaderPassesTheVectors(t *testing.T) {
	t.Parallel()
	client, vectors := connectRedis(t, startRedis(t)), keyVectors(t)
	decoded := func(text string) []byte {
		raw, err := hex.DecodeString(text)
		must(t, err)
		return raw
	}
	for _, v := range vectors {
		must(t, client.FlushDB(t.Context()).Err())
		for key, hash := range v.Hashes {
			for field, value := range hash {
				must(t, client.HSet(t.Context(), key, decoded(field), decoded(value)).Err())
			}
		}
		for _, want := range v.Reads {
			got := keyRead{Key: want.Key}
			switch row, err := cache.NewReader(client, v.Name).Get(t.Context(), want.Key...); {
			case errors.Is(err, cache.ErrNotFound):
				got.Result = "none"
			case errors.Is(err, cache.ErrUnavailable):
				got.Result = "unavailable"
			case err != nil:
				got.Result = "refused"
			default:
				object, err := json.Marshal(row)
				must(t, errors.Join(err, json.Unmarshal(object, &got.Row)))
				got.Result = "row"
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s: got %v, want %v", v.About, got, want)
			}
		}
	}

	made, err := json.MarshalIndent(vectors, "", " ")
	must(t, err)
	if made = append(made, '\n'); *updateVectors {
		must(t, os.WriteFile(keyVectorsFile, made, 0o644))
	}
	stored, err := os.ReadFile(keyVectorsFile)
	must(t, err)
	if !bytes.Equal(made, stored) {
		t.Errorf("%s is out of date. Run: go test ./tests -run PassesTheVectors -update", keyVectorsFile)
	}
}
