package codec_test

import (
	"fmt"
	"log"
	"time"

	"github.com/pgrank/pgrank/codec"
)

func Example() {
	// DescribeSQL gives this for a real table.
	table, err := codec.Parse([]byte(`{"format": 1, "key": ["id"], "columns": [
		{"name": "id", "type": "bigint"}, {"name": "country", "type": "text"}, {"name": "joined_on", "type": "date"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	var sample []codec.Row
	for day := 1; day <= 31; day++ {
		sample = append(sample, codec.Row{nil, []byte("Portugal"), fmt.Appendf(nil, "2024-03-%02d", day)})
	}
	pattern, err := table.Train(1, sample)
	if err != nil {
		log.Fatal(err)
	}
	value, err := pattern.Append(nil, codec.Row{[]byte("42"), []byte("Portugal"), []byte("2024-03-09")})
	if err != nil {
		log.Fatal(err)
	}

	var player struct {
		Country  string
		JoinedOn time.Time
	}
	if err := pattern.Scan(&player, []string{"42"}, value); err != nil {
		log.Fatal(err)
	}
	object, err := pattern.AppendJSON(nil, []string{"42"}, value)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(value), "bytes:", player.Country, player.JoinedOn.Weekday())
	fmt.Println(string(object))
	// Output:
	// 2 bytes: Portugal Saturday
	// {"id":42,"country":"Portugal","joined_on":"2024-03-09"}
}
