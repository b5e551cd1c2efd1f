package database

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// A host is the attempts that pgx makes at one entry of the keyword "host": with TLS, without it, or both.
type host []*pgconn.FallbackConfig

func hostsOf(config *pgconn.Config) (hosts []host) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, attempt := range slices.Concat(host{first}, config.Fallbacks) {
		if last := len(hosts) - 1; last >= 0 && hosts[last].lacks(attempt) {
			hosts[last] = append(hosts[last], attempt)
		} else {
			hosts = append(hosts, host{attempt})
		}
	}
	return hosts
}

// lacks reports whether the attempt is the host's second.
func (h host) lacks(attempt *pgconn.FallbackConfig) bool {
	return len(h) == 1 && h[0].Host == attempt.Host && h[0].Port == attempt.Port && unencrypted(h[0]) != unencrypted(attempt)
}

func unencrypted(attempt *pgconn.FallbackConfig) bool { return attempt.TLSConfig == nil }

func (h host) onSocket() bool {
	network, _ := pgconn.NetworkAddress(h[0].Host, h[0].Port)
	return network == "unix"
}

// verifies reports whether the server's certificate is checked.
func (h host) verifies() bool {
	c := h[0].TLSConfig
	return c != nil && (!c.InsecureSkipVerify || c.VerifyPeerCertificate != nil)
}

// nameHosts returns a connection string whose "host" is its "hostaddr", if it has only the latter. pgx
// would take it for a Unix socket's, and so set up no TLS.
func nameHosts(connString string) string {
	// With one port, the string can be read whatever the number of its hosts.
	config, err := pgconn.ParseConfig(withKeyword(connString, "port", "5432"))
	if err != nil {
		return connString
	}
	addresses, hosts := takeKeywords(config)["hostaddr"], hostsOf(config)
	if _, err := parseAddresses(addresses); err != nil || addresses == "" || len(hosts) > 1 || !hosts[0].onSocket() {
		return connString
	}
	return withKeyword(connString, "host", addresses)
}

// withKeyword overrides a keyword. The value must have no space or quote.
func withKeyword(connString, keyword, value string) string {
	if !strings.HasPrefix(connString, "postgres://") && !strings.HasPrefix(connString, "postgresql://") {
		return connString + " " + keyword + "=" + value
	}
	connString, separator := strings.TrimRight(connString, "?&"), "?"
	if strings.Contains(connString, "?") {
		separator = "&"
	}
	return connString + separator + keyword + "=" + url.QueryEscape(value)
}

// parseAddresses reads "hostaddr". An empty entry leaves its host to be looked up.
func parseAddresses(list string) ([]string, error) {
	addresses := strings.Split(list, ",")
	for _, address := range addresses {
		if _, err := netip.ParseAddr(address); err != nil && address != "" {
			return nil, fmt.Errorf("%s is not a list of IP addresses.\nGive names in host instead", spelled("hostaddr"))
		}
	}
	return addresses, nil
}

// locate sends each host's attempts to its "hostaddr". TLS and the password file still go by its name.
func (k keywords) locate(hosts []host) error {
	if k["hostaddr"] == "" {
		return nil
	}
	addresses, err := parseAddresses(k["hostaddr"])
	if err != nil {
		return err
	}
	mismatch := fmt.Errorf("%s does not match host.\nGive one address for each host name", spelled("hostaddr"))
	if len(addresses) != len(hosts) {
		return mismatch
	}
	for i, h := range hosts {
		if addresses[i] == "" {
			continue
		} else if h.onSocket() {
			return mismatch
		}
		for _, attempt := range h {
			attempt.Host = addresses[i]
		}
	}
	return nil
}

// secure applies the keywords that concern TLS.
func (k keywords) secure(hosts []host) error {
	oldest, err := k.tlsVersion("ssl_min_protocol_version")
	if err != nil {
		return err
	}
	newest, err := k.tlsVersion("ssl_max_protocol_version")
	if err != nil {
		return err
	}
	for i, h := range hosts {
		for _, attempt := range h {
			if !unencrypted(attempt) {
				attempt.TLSConfig.MinVersion, attempt.TLSConfig.MaxVersion = oldest, newest
			}
		}
		if k["requiressl"] == "1" && len(h) > 1 {
			hosts[i] = slices.DeleteFunc(h, unencrypted)
		}
	}
	return nil
}

var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

// tlsVersion returns zero if the keyword was not given.
func (k keywords) tlsVersion(keyword string) (uint16, error) {
	version, known := tlsVersions[strings.ToLower(k[keyword])]
	if !known {
		return 0, fmt.Errorf("%s is no version of TLS.\nWrite it as TLSv1.2 or TLSv1.3", spelled(keyword))
	}
	return version, nil
}
