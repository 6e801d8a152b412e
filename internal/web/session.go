package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	sessionAge = 30 * 24 * time.Hour
	// keyHeader and keyCookie are also named in static/session.js.
	keyHeader = "Gatekeeper-Key"
	keyCookie = "gatekeeper_key"
)

// session is what a browser holds in place of the token. It has two parts, since a browser sends its cookies to every
// port of a host, and so to whatever else the user serves there. The cookie alone only reads. A change also
// takes the key, which the pages keep in local storage, where another port cannot read it.
type session struct {
	cookie http.Cookie
	key    string
}

func newSession(token string, port uint16) session {
	derive := func(purpose string) string {
		mac := hmac.New(sha256.New, []byte(token))
		mac.Write([]byte(purpose))
		return hex.EncodeToString(mac.Sum(nil))
	}
	return session{key: derive("key"), cookie: http.Cookie{
		// Two servers on one host need two names.
		Name: fmt.Sprint("gatekeeper_", port), Value: derive("pages"),
		// Strict would withhold it from the page that a link in another app leads to.
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, MaxAge: int(sessionAge.Seconds()),
	}}
}

// grant gives a browser both parts. The key travels as a cookie, which the first page takes and deletes.
func (s session) grant(w http.ResponseWriter, r *http.Request) {
	handover := http.Cookie{Name: keyCookie, Value: s.key, Path: "/", SameSite: http.SameSiteLaxMode}
	for _, cookie := range []http.Cookie{s.cookie, handover} {
		cookie.Secure = r.Header.Get("X-Forwarded-Proto") == "https"
		http.SetCookie(w, &cookie)
	}
}

// admits takes the key from a header or, for a client that runs no script, from the cookie that brought it.
func (s session) admits(r *http.Request) bool {
	hasKey := same(r.Header.Get(keyHeader), s.key) || hasCookie(r, keyCookie, s.key)
	return hasCookie(r, s.cookie.Name, s.cookie.Value) && (isSafe(r) || hasKey)
}

func hasCookie(r *http.Request, name, value string) bool {
	return slices.ContainsFunc(r.CookiesNamed(name), func(c *http.Cookie) bool { return same(c.Value, value) })
}
