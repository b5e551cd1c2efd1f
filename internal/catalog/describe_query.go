package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// A relationName is an item of the list that sql.Relations takes.
type relationName struct {
	Name    string          `json:"name"`
	View    bool            `json:"view"`
	OID     uint32          `json:"oid,omitempty"`
	Last    string          `json:"last"`
	Columns json.RawMessage `json:"columns"`
}

// DescribeQuery returns what [Claim.Refit] needs to know of the tables and views of an index on a query. It leaves
// out those that are gone. Keep it in step with pgrank.describe_query.
func DescribeQuery(ctx context.Context, source *pgx.Conn, c Consumer) ([]byte, error) {
	var names []relationName
	if err := json.Unmarshal(c.Relations, &names); err != nil {
		return nil, fmt.Errorf("read the relations of %s: %w", c, err)
	}
	for i, name := range names {
		for _, input := range c.Inputs {
			if input.Given == name.Name && !name.View {
				names[i].Last = input.Table
			}
			if input.OID == 0 { // the index was restored, so the OIDs are another database's
				names[i].OID = 0
			}
		}
	}
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return nil, err
	}
	return describeRelations(ctx, source, session, names)
}

// DescribeRequest describes the tables and views that a request for an index names, which it looks up in
// source's search_path. The target, where the schema pgrank must be installed, says which names those are.
func DescribeRequest(ctx context.Context, source *pgx.Conn, target pgx.Tx, request []byte) (description []byte, err error) {
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return nil, err
	}
	var names json.RawMessage
	if err := target.QueryRow(ctx, `SELECT pgrank.requested_names($1, $2)`, session, request).Scan(&names); err != nil {
		return nil, err
	}
	err = database.Qualifying(ctx, source, func() error {
		description, err = describeRelations(ctx, source, session, names)
		return err
	})
	return description, err
}

// describeRelations does what pgrank.describe_names does.
func describeRelations(ctx context.Context, source *pgx.Conn, session database.Session, names any) ([]byte, error) {
	var found struct {
		Names json.RawMessage `json:"names"`
		OIDs  []uint32        `json:"oids"`
	}
	if err := source.QueryRow(ctx, sql.Relations, names, session.Schemas).Scan(&found); err != nil {
		return nil, fmt.Errorf("look up the tables and views: %w", err)
	}
	relations := []json.RawMessage{}
	for _, oid := range found.OIDs {
		var relation json.RawMessage
		if err := source.QueryRow(ctx, sql.Describe, oid).Scan(&relation); err == nil {
			relations = append(relations, relation)
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return nil, fmt.Errorf("describe relation %d: %w", oid, err)
		}
	}
	return json.Marshal(map[string]any{"session": session, "names": found.Names, "relations": relations})
}
