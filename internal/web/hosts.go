package web

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Hosts are the names under which the boards may be opened, besides those of loopback. Each may have a port.
//
// Another site can point its own name at this machine, and then read the pages through a visitor's browser.
// Such a request bears that site's name, and so is refused.
type Hosts []string

// ParseHosts reads names or addresses, each alone, with a port or as a URL.
func ParseHosts(typed []string) (hosts Hosts, _ error) {
	for _, text := range typed {
		host := strings.ToLower(strings.Trim(text, " \t\"'"))
		if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
			host = "[" + host + "]"
		}
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		parsed, err := url.Parse(host)
		if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Host, "*") {
			return nil, fmt.Errorf("%q is not the name of one host", text)
		}
		hosts = append(hosts, parsed.Host)
	}
	return hosts, nil
}

// allow ignores ports, since a tunnel or a container changes them.
func (h Hosts) allow(header string) bool {
	name := hostName(header)
	if address, err := netip.ParseAddr(name); name == "localhost" || err == nil && address.IsLoopback() {
		return true
	}
	return slices.ContainsFunc(h, func(allowed string) bool { return hostName(allowed) == name })
}

func hostName(hostAndPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostAndPort}).Hostname()), ".")
}
