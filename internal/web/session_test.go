package web

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestTheCookieAloneChangesNothing(t *testing.T) {
	address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4283}
	g := newGuard("token", nil, address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	send := func(method, path, key string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(method, "http://127.0.0.1:4283"+path, nil), httptest.NewRecorder()
		r.Header.Set(keyHeader, key)
		for _, cookie := range cookies {
			r.AddCookie(cookie)
		}
		g.ServeHTTP(w, r)
		return w
	}
	granted := send("GET", "/?token=token", "").Result().Cookies()
	cookie, key := granted[0], granted[1].Value
	for _, c := range []struct {
		method, path, key string
		want              int
	}{
		{"GET", "/runs", "", http.StatusOK},
		{"POST", "/runs/a/resume", key, http.StatusOK},
		{"POST", "/runs/a/resume", "", http.StatusUnauthorized},
		{"POST", "/runs/a/resume", cookie.Value, http.StatusUnauthorized},
		{"POST", "/api/plans/execute", "", http.StatusUnauthorized},
		{"GET", "/api/runs/a/attempts/1/files/brief.md", "", http.StatusOK}, // Pages link to these.
	} {
		if got := send(c.method, c.path, c.key, cookie).Code; got != c.want {
			t.Errorf("%s %s with the key %q: got %d, want %d", c.method, c.path, c.key, got, c.want)
		}
	}
	if got := send("POST", "/runs/a/resume", "", granted...).Code; got != http.StatusOK {
		t.Errorf("with the key still in its cookie: got %d", got)
	}
	if got := send("GET", "/runs", key).Code; got != http.StatusUnauthorized {
		t.Errorf("with no cookie: got %d", got)
	}
}
