package worker

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	schemePattern = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+:]*)://`)
	dsnPattern    = regexp.MustCompile(`(^|@)(tcp[46]?|unix)\(.*\)/|@(tcp)?/`)
)

// scheme is a URL's scheme in lower case, "mysql" for a Go MySQL DSN, and empty for a path.
func scheme(address string) string {
	if match := schemePattern.FindStringSubmatch(address); match != nil {
		return strings.ToLower(match[1])
	}
	if dsnPattern.MatchString(address) {
		return "mysql"
	}
	return ""
}

// IsServer reports whether an address is a URL or a DSN, and so not a path or a name.
func IsServer(address string) bool { return scheme(address) != "" }

// Anchor makes an address that is a relative path absolute, starting at folder. It leaves others alone.
func Anchor(address, folder string) string {
	if address == "" || IsServer(address) {
		return address
	}
	if rest, found := strings.CutPrefix(address, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(address) {
		return filepath.Clean(address)
	}
	return filepath.Join(folder, address)
}

// Place is the part of an address that says where the data is, without account, password or options.
func Place(address string) string {
	if !IsServer(address) {
		return address
	}
	if u, err := url.Parse(address); err == nil && schemePattern.MatchString(address) && !strings.Contains(u.Path+u.Fragment, "@") {
		where := url.Values{}
		for _, key := range []string{"host", "port", "dbname", "socket", "service"} {
			if value := u.Query().Get(key); value != "" {
				where.Set(key, value)
			}
		}
		return (&url.URL{Host: u.Host, Path: u.Path, RawQuery: where.Encode()}).String()
	}
	place, _, _ := strings.Cut(address[strings.LastIndex(address, "@")+1:], "?")
	return place
}
