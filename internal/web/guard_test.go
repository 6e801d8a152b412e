package web

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func guarded(r *http.Request) *httptest.ResponseRecorder {
	next := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	w := httptest.NewRecorder()
	newGuard("secret", []string{"tunnel.test"}, &net.TCPAddr{IP: net.IPv6loopback, Port: 7000}, next).ServeHTTP(w, r)
	return w
}

func TestWhoGetsPastTheGuard(t *testing.T) {
	for _, c := range []struct {
		host, header, value string
		want                int
	}{
		{"localhost:7000", "", "", http.StatusNoContent},
		{"[::1]:7000", "", "", http.StatusNoContent},
		{"TUNNEL.test", "", "", http.StatusNoContent},
		{"localhost.other.test", "", "", http.StatusForbidden},
		{"192.0.2.1:7000", "", "", http.StatusForbidden},
		{"localhost:7000", "Origin", "http://localhost:7000", http.StatusNoContent},
		{"localhost:7000", "Origin", "https://tunnel.test", http.StatusNoContent},
		{"localhost:7000", "Origin", "http://localhost:7001", http.StatusForbidden},
		{"localhost:7000", "Origin", "null", http.StatusForbidden},
		{"localhost:7000", "Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"localhost:7000", "Authorization", "bearer secret", http.StatusNoContent},
		{"localhost:7000", "Authorization", "Bearer secre", http.StatusUnauthorized},
		{"localhost:7000", "Authorization", "", http.StatusUnauthorized},
	} {
		r := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/api/runs", nil)
		r.Header.Set("Authorization", "Bearer secret")
		r.Header.Set(c.header, c.value)
		if got := guarded(r).Code; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestSigningInLeadsOnlyToThisServer(t *testing.T) {
	for next, want := range map[string]string{
		"/runs/1?tab=diff": "/runs/1?tab=diff", "//other.test": "/",
		`/\other.test`: "/", "https://other.test": "/", "/\t/other.test": "/",
	} {
		form := url.Values{"token": {" http://localhost/?token=secret "}, "next": {next}}
		r := httptest.NewRequest(http.MethodPost, "http://localhost/", strings.NewReader(form.Encode()))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		header := guarded(r).Header()
		if cookie := header.Get("Set-Cookie"); header.Get("Location") != want || cookie == "" ||
			strings.Contains(cookie, "secret") {
			t.Errorf("%q: got %v", next, header)
		}
	}
}
