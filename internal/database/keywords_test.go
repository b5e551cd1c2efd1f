package database

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestHarmlessKeywordsConnect(t *testing.T) {
	conn := open(t, server.URL("postgres")+"&"+strings.Join([]string{
		"gssencmode=prefer", "gsslib=gssapi", "gssdelegation=0", "krbsrvname=postgres", "sslcompression=0", "sslkeylogfile=", "requiressl=0",
		"sslcrl=unused.crl", "sslcrldir=unused", "requirepeer=postgres", "ssl_min_protocol_version=TLSv1.2", "ssl_max_protocol_version=TLSv1.3",
		"load_balance_hosts=random", "replication=database", "client_encoding=auto", "target_session_attrs=any", "channel_binding=prefer",
		"oauth_scope=", "oauth_client_id=", "oauth_client_secret=", "scram_server_key=", "fallback_application_name=spare",
	}, "&"))
	expectSettings(t, conn, map[string]string{"application_name": "spare"})
	expectSettings(t, open(t, server.URL("postgres")+"&fallback_application_name=spare&application_name=own"), map[string]string{"application_name": "own"})
}

func TestHostaddrIsConnectedTo(t *testing.T) {
	config := parse(t, server.URL("postgres")).config
	rest := fmt.Sprintf("port=%d user=%s dbname=postgres sslmode=disable", config.Port, config.User)
	open(t, "hostaddr="+config.Host+" "+rest)
	open(t, "host=name.invalid hostaddr="+config.Host+" "+rest)
	t.Setenv("PGHOSTADDR", config.Host)
	open(t, "host=name.invalid "+rest)
}

func TestAttempts(t *testing.T) {
	t.Setenv("PGHOST", "")
	for connString, want := range map[string][]string{
		"host=a,a hostaddr=127.0.0.1,::1 sslmode=prefer":                   {"127.0.0.1:5432 as a", "127.0.0.1:5432", "::1:5432 as a", "::1:5432"},
		"host=a,b hostaddr=,127.0.0.2 sslmode=verify-full":                 {"a:5432 as a", "127.0.0.2:5432 as b"},
		"postgres:///db?hostaddr=127.0.0.1&sslmode=verify-full":            {"127.0.0.1:5432 as 127.0.0.1"},
		"hostaddr=127.0.0.1,127.0.0.2 port=1,2 sslmode=disable":            {"127.0.0.1:1", "127.0.0.2:2"},
		"postgres://a:1,b:2/db?requiressl=1&sslmode=allow":                 {"a:1 as a", "b:2 as b"},
		"postgres://a/db?sslmode=require&ssl_min_protocol_version=TLSv1.3": {"a:5432 as a from TLS 1.3"},
	} {
		var got []string
		for _, attempt := range slices.Concat(hostsOf(&parse(t, connString).config.Config)...) {
			text := fmt.Sprintf("%s:%d", attempt.Host, attempt.Port)
			if c := attempt.TLSConfig; c != nil {
				if text += " as " + c.ServerName; c.MinVersion != 0 {
					text += " from " + tls.VersionName(c.MinVersion)
				}
			}
			got = append(got, text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", connString, got, want)
		}
	}
}

func TestKeywordsThatAreRefused(t *testing.T) {
	for connString, keyword := range map[string]string{
		"host=a gssencmode=require":                    "gssencmode",
		"host=a sslmode=verify-full sslcrl=secret":     "sslcrl",
		"host=a sslmode=verify-ca sslcrldir=secret":    "sslcrldir",
		"host=/sockets requirepeer=secret":             "requirepeer",
		"host=a oauth_issuer=secret":                   "oauth_issuer",
		"host=a scram_client_key=secret":               "scram_client_key",
		"host=a keepalives_idle=secret":                "keepalives_idle",
		"host=a ssl_max_protocol_version=secret":       "ssl_max_protocol_version",
		"host=a hostaddr=secret":                       "hostaddr",
		"host=a,b hostaddr=127.0.0.1":                  "hostaddr",
		"host=/sockets,b hostaddr=127.0.0.1,127.0.0.2": "hostaddr",
	} {
		_, err := Parse("source", connString)
		if err == nil || !strings.Contains(err.Error(), keyword) || !strings.Contains(err.Error(), ".\n") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want a cause and a fix that name %s and quote no value", connString, err, keyword)
		}
	}

	t.Setenv("PGGSSENCMODE", "require")
	if _, err := Parse("source", "host=a"); err == nil || !strings.Contains(err.Error(), "PGGSSENCMODE") {
		t.Errorf("got %v, want the variable named", err)
	}
	parse(t, "host=a gssencmode=disable")
}
