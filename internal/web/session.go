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
// port of a host, and so to whatever else the user serves there. The cookie alone only opens pages. Anything more also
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
	handover := http.Cookie{Name: keyCookie, Value: s.key, Path: "/", SameSite: http.SameSiteLaxMode, MaxAge: 60}
	for _, cookie := range []http.Cookie{s.cookie, handover} {
		cookie.Secure = r.Header.Get("X-Forwarded-Proto") == "https"
		http.SetCookie(w, &cookie)
	}
}

func (s session) admits(r *http.Request) bool {
	hasCookie := slices.ContainsFunc(r.CookiesNamed(s.cookie.Name), func(c *http.Cookie) bool { return same(c.Value, s.cookie.Value) })
	opensPage := isSafe(r) && (!isAPI(r) || r.URL.Path == "/api/openapi.json")
	return hasCookie && (opensPage || same(r.Header.Get(keyHeader), s.key))
}
