package database

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// libpqOnly has the keywords of libpq that pgx does not know, each with its environment variable if
// that matters. pgx would send them to the server as settings, which the server refuses.
var libpqOnly = map[string]string{
	// Honoured.
	"hostaddr":                  "PGHOSTADDR",
	"fallback_application_name": "",
	"keepalives":                "",
	"keepalives_idle":           "",
	"keepalives_interval":       "",
	"keepalives_count":          "",
	"tcp_user_timeout":          "",
	"requiressl":                "PGREQUIRESSL",
	"ssl_min_protocol_version":  "PGSSLMINPROTOCOLVERSION",
	"ssl_max_protocol_version":  "PGSSLMAXPROTOCOLVERSION",

	// Refused where they ask for what pgx cannot do.
	"gssencmode":       "PGGSSENCMODE",
	"sslcrl":           "PGSSLCRL",
	"sslcrldir":        "PGSSLCRLDIR",
	"requirepeer":      "PGREQUIREPEER",
	"oauth_issuer":     "",
	"scram_client_key": "",

	// Ignored.
	"replication":         "", // pgrank opens both kinds of connection
	"load_balance_hosts":  "", // the order given is as good as a random one
	"sslcompression":      "",
	"sslkeylogfile":       "",
	"gsslib":              "",
	"gssdelegation":       "",
	"oauth_client_id":     "",
	"oauth_client_secret": "",
	"oauth_scope":         "",
	"scram_server_key":    "",
	"authtype":            "",
	"tty":                 "",
}

// keywords are the values of those in libpqOnly. An empty one was not given. No error may quote a
// value, which can be a part of a mistyped password.
type keywords map[string]string

// takeKeywords moves them out of what config would send to the server.
func takeKeywords(config *pgconn.Config) keywords {
	k := keywords{}
	for name, variable := range libpqOnly {
		value, given := config.RuntimeParams[name]
		if !given && variable != "" {
			value = os.Getenv(variable)
		}
		k[name] = value
		delete(config.RuntimeParams, name)
	}
	return k
}

// apply makes config connect as libpq would.
func (k keywords) apply(config *pgconn.Config) (err error) {
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], k["fallback_application_name"], "pgrank")

	dialer, err := k.dialer(config.ConnectTimeout)
	if err != nil {
		return err
	}
	config.DialFunc = dialer.DialContext

	hosts := hostsOf(config)
	if err := errors.Join(k.locate(hosts), k.secure(hosts), k.refuseUnsupported(hosts)); err != nil {
		return err
	}
	attempts := slices.Concat(hosts...)
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = attempts[0].Host, attempts[0].Port, attempts[0].TLSConfig, attempts[1:]
	return nil
}

// refuseUnsupported fails rather than connect with less security than was asked for.
func (k keywords) refuseUnsupported(hosts []host) error {
	const (
		noRevocation = "pgrank cannot check certificates against a revocation list"
		usePassword  = "Log in with a password or a client certificate"
	)
	verifies, onSocket := slices.ContainsFunc(hosts, host.verifies), slices.ContainsFunc(hosts, host.onSocket)
	for _, r := range []struct {
		keyword        string
		matters        bool
		cause, instead string
	}{
		{"gssencmode", k["gssencmode"] != "disable" && k["gssencmode"] != "prefer", "pgrank cannot encrypt with GSSAPI", "Use sslmode=verify-full"},
		{"sslcrl", verifies, noRevocation, "Trust only current certificates in sslrootcert"},
		{"sslcrldir", verifies, noRevocation, "Trust only current certificates in sslrootcert"},
		{"requirepeer", onSocket, "pgrank cannot check who owns a Unix socket", "Keep the socket in a directory that only the server may write to"},
		{"oauth_issuer", true, "pgrank cannot log in with OAuth", usePassword},
		{"scram_client_key", true, "pgrank cannot log in with a SCRAM key", usePassword},
	} {
		if k[r.keyword] != "" && r.matters {
			return fmt.Errorf("%s.\n%s, and leave out %s", r.cause, r.instead, spelled(r.keyword))
		}
	}
	return nil
}

// spelled names a keyword in each way that it can be given.
func spelled(keyword string) string {
	if variable := libpqOnly[keyword]; variable != "" {
		return keyword + " (" + variable + ")"
	}
	return keyword
}
