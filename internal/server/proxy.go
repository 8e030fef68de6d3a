package server

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// origin is where a request comes from, and where its sender believes Penstock to be.
type origin struct {
	client netip.Addr
	// base has a scheme, a host, and a path with no slash at its end.
	base url.URL
}

var (
	validHost   = regexp.MustCompile(`^([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?$`)
	validPort   = regexp.MustCompile(`^\d{1,5}$`)
	validPrefix = regexp.MustCompile(`^(/[\w~-][\w.~-]*)+$`)
)

// proxies are the networks whose forwarding headers are believed.
type proxies []netip.Prefix

func (p proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// originOf ignores a header that is malformed, or that no trusted proxy has sent.
func (p proxies) originOf(r *http.Request) origin {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	o := origin{peer.Addr().Unmap(), url.URL{Scheme: "http", Host: r.Host}}
	if r.TLS != nil {
		o.base.Scheme = "https"
	}
	if !p.trust(o.client) {
		return o
	}
	// Each proxy appends its peer. What stands before the first stranger from the right is that stranger's claim.
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		address, err := netip.ParseAddr(strings.TrimSpace(hop))
		if withPort, portErr := netip.ParseAddrPort(strings.TrimSpace(hop)); portErr == nil {
			address, err = withPort.Addr(), nil
		}
		if err != nil || !p.trust(o.client) {
			break
		}
		o.client = address.Unmap().WithZone("")
	}
	header := func(nifis, common string) string {
		first, _, _ := strings.Cut(cmp.Or(r.Header.Get(nifis), r.Header.Get(common)), ",")
		return strings.TrimSpace(first)
	}
	if scheme := header("X-ProxyScheme", "X-Forwarded-Proto"); scheme == "http" || scheme == "https" {
		o.base.Scheme = scheme
	}
	if host := header("X-ProxyHost", "X-Forwarded-Host"); validHost.MatchString(host) {
		o.base.Host = host
	}
	if port := header("X-ProxyPort", "X-Forwarded-Port"); validPort.MatchString(port) {
		o.base.Host = net.JoinHostPort(o.base.Hostname(), port)
	}
	o.base.Host = strings.TrimSuffix(o.base.Host, map[string]string{"http": ":80", "https": ":443"}[o.base.Scheme])
	prefix := cmp.Or(header("X-ProxyContextPath", "X-Forwarded-Context"), r.Header.Get("X-Forwarded-Prefix"))
	if prefix = "/" + strings.Trim(prefix, "/"); validPrefix.MatchString(prefix) {
		o.base.Path = prefix
	}
	return o
}
