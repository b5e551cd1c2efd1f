package link

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAddressIsNeverLessSecureOnTheServer(t *testing.T) {
	for given, want := range map[string]string{
		"disable": "disable", "allow": "prefer", "prefer": "prefer", "require": "require", "verify-ca": "verify-ca", "verify-full": "verify-full",
	} {
		got, err := ParseOptions("postgres://ann:it%27s@one:1,two:2/ranks?sslrootcert=&sslmode="+given, []string{" Fetch_Size =a=b"})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(Options{
			"host": "one,two", "hostaddr": "", "port": "1,2", "dbname": "ranks", "user": "ann", "password": "it's", "sslmode": want, "fetch_size": "a=b",
		}, got); diff != "" {
			t.Errorf("sslmode=%s (-want +got):\n%s", given, diff)
		}
	}
}

func TestAddressKeepsItsHostaddr(t *testing.T) {
	t.Setenv("PGHOST", "")
	for address, want := range map[string][3]string{
		"host=one,two hostaddr=,127.0.0.2 sslmode=verify-full": {"one,two", ",127.0.0.2", "verify-full"},
		"hostaddr=127.0.0.1 sslmode=require":                   {"127.0.0.1", "", "require"},
	} {
		options, err := ParseOptions(address, nil)
		if got := [3]string{options["host"], options["hostaddr"], options["sslmode"]}; err != nil || got != want {
			t.Errorf("%s: got %q (error: %v), want %q", address, got, err, want)
		}
	}
	if _, err := ParseOptions("host=one gssencmode=require", nil); err == nil {
		t.Error("gssencmode=require was dropped")
	}
}

func TestErrorsQuoteNoPassword(t *testing.T) {
	for address, settings := range map[string][]string{"postgres://ann:hunter2@[": nil, "": {"password hunter2"}} {
		if _, err := ParseOptions(address, settings); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("ParseOptions(%q, %q) gave the error %v", address, settings, err)
		}
	}
}
