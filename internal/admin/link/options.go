package link

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/database"
)

// Options are libpq's and postgres_fdw's, by name. An empty value takes one away. They can hold a password.
type Options map[string]string

// ParseOptions reads an address, unless it is empty, and then settings written as name=value.
// Its errors quote neither.
func ParseOptions(address string, settings []string) (Options, error) {
	options := Options{}
	if address = strings.TrimSpace(address); address != "" {
		parsed, err := database.Parse("link (--address)", address)
		if err != nil {
			return nil, err
		}
		options = optionsOf(parsed.Config())
	}
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if name = strings.ToLower(strings.TrimSpace(name)); !ok || name == "" {
			return nil, errors.New("cannot read an --option.\nWrite it as name=value, as in sslrootcert=/etc/ssl/root.crt")
		} else if name == "options" || name == "extensions" {
			return nil, fmt.Errorf("a link sets the option %q itself.\nLeave it out, and use ALTER ROLE ... SET on the target for a setting", name)
		}
		options[name] = value
	}
	return options, nil
}

// optionsOf leaves out the paths of certificates, which are another machine's.
func optionsOf(config *pgconn.Config) Options {
	var hosts, ports, names, addresses []string
	var encrypted []bool
	// pgx lists a host once for each of the ways that its sslmode would try.
	for _, try := range slices.Concat([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks) {
		encrypted = append(encrypted, try.TLSConfig != nil)
		port := strconv.Itoa(int(try.Port))
		if last := len(hosts) - 1; last < 0 || hosts[last] != try.Host || ports[last] != port {
			hosts, ports = append(hosts, try.Host), append(ports, port)
			names, addresses = append(names, try.Host), append(addresses, "")
		}
		// With hostaddr, TLS goes by another name than the one that is connected to.
		if last := len(hosts) - 1; try.TLSConfig != nil && try.TLSConfig.ServerName != "" && try.TLSConfig.ServerName != try.Host {
			names[last], addresses[last] = try.TLSConfig.ServerName, try.Host
		}
	}
	if slices.Equal(names, hosts) {
		addresses = nil
	}

	var sslmode string
	switch tls := config.TLSConfig; {
	case !slices.Contains(encrypted, true):
		sslmode = "disable"
	case slices.Contains(encrypted, false):
		sslmode = "prefer"
	case !tls.InsecureSkipVerify:
		sslmode = "verify-full"
	case tls.VerifyPeerCertificate != nil:
		sslmode = "verify-ca"
	default:
		sslmode = "require"
	}
	return Options{
		"host": strings.Join(names, ","), "hostaddr": strings.Join(addresses, ","), "port": strings.Join(ports, ","),
		"dbname": config.Database, "sslmode": sslmode, "user": config.User, "password": config.Password,
	}
}
