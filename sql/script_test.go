package sql

import (
	"strings"
	"testing"
)

func TestVersionRisesWhenTheSQLChanges(t *testing.T) {
	if last := strings.Fields(checksums)[Version()-1]; last != current().Checksum {
		t.Errorf("the SQL has changed, and an older binary would downgrade it.\nAdd the line %s to sql/checksums.txt. "+
			"If the last line is not on main yet, replace it with %s instead.", embedded(Version()+1).Checksum, current().Checksum)
	}
}

func TestMigrationsAreNamedAfterVersions(t *testing.T) {
	last := 0
	for _, migration := range current().Migrations {
		if migration.Number <= last || migration.Number > Version() {
			t.Errorf("migration %s must start with the four digits of a version from %d to %d", migration.Name, last+1, Version())
		}
		last = migration.Number
	}
}
