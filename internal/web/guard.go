package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/web/page"
)

const (
	maxBody     = 1 << 20
	bodyTimeout = 30 * time.Second
	policy      = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// guard stands before every route, since whoever gets past it can run code.
type guard struct {
	next    http.Handler
	token   string
	session session
	hosts   []string
	// loopback says that the server listens on this machine alone.
	loopback bool
}

func newGuard(token string, hosts []string, address net.Addr, next http.Handler) *guard {
	listening, _ := netip.ParseAddrPort(address.String())
	return &guard{
		next: next, token: token, hosts: hosts, loopback: listening.Addr().IsLoopback(),
		session: newSession(token, listening.Port()),
	}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff",
		"X-Frame-Options": "DENY", "Referrer-Policy": "same-origin",
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	if r.ContentLength != 0 {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // Every connection here has deadlines.
	}
	switch {
	case r.URL.Path == healthPath && isSafe(r):
		g.next.ServeHTTP(w, r)
	case !g.knowsHost(r.Host):
		refuse(w, r, http.StatusForbidden, "this server does not answer to that host name; to reach it through a tunnel or a proxy, start it with --host NAME")
	case !g.trustsOrigin(r):
		refuse(w, r, http.StatusForbidden, "the request came from another site; if a proxy of yours serves this one, start the server with --host NAME")
	case r.ContentLength > maxBody:
		refuse(w, r, http.StatusRequestEntityTooLarge, "the request is larger than 1 MB")
	case isSignIn(r):
		g.signIn(w, r, tokenIn(r.PostFormValue("token")), r.PostFormValue("next"))
	case isSafe(r) && !isAPI(r) && r.URL.Query().Has("token"):
		query, next := r.URL.Query(), *r.URL
		token := query.Get("token")
		query.Del("token")
		next.RawQuery = query.Encode()
		g.signIn(w, r, token, next.RequestURI())
	case !g.admits(r):
		challenge(w, r, r.URL.RequestURI(), false)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// isSignIn reports whether a request is the sign-in form's. That posts to the address which it was shown
// at, so that the browser keeps the part after the #.
func isSignIn(r *http.Request) bool {
	// A body that may be too large is left unread, for its handler to refuse.
	isSmall := r.ContentLength > 0 && r.ContentLength < 64<<10
	return r.Method == http.MethodPost && isSmall && !isAPI(r) && !isHTMX(r) && r.PostFormValue("token") != ""
}

// tokenIn takes a token, or the whole link that has it.
func tokenIn(typed string) string {
	typed = strings.TrimSpace(typed)
	link, err := url.Parse(typed)
	if err == nil && link.Query().Has("token") {
		return link.Query().Get("token")
	}
	return typed
}

func isSafe(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func isAPI(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == metricsPath
}

func hostName(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

// knowsHost stops a site that points its own name at this machine. An address cannot be so pointed.
func (g *guard) knowsHost(host string) bool {
	name := hostName(host)
	address, err := netip.ParseAddr(name)
	given := slices.ContainsFunc(g.hosts, func(host string) bool { return hostName(host) == name })
	return name == "localhost" || given || err == nil && (address.IsLoopback() || !g.loopback)
}

func (g *guard) trustsOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); !isSafe(r) && site != "" && site != "same-origin" && site != "none" {
		return false
	}
	given := r.Header.Get("Origin")
	origin, err := url.Parse(given)
	if given == "" || err != nil {
		return given == ""
	}
	// A proxy may put the server's own address in Host.
	return slices.ContainsFunc(append([]string{r.Host}, g.hosts...), func(host string) bool {
		return strings.EqualFold(origin.Host, host)
	})
}

func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (g *guard) admits(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(token), g.token)
	}
	return g.session.admits(r)
}

// signIn trades the token for a session, and takes it out of the address bar.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request, token, next string) {
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsAny(next, "\\\t\r\n") {
		next = "/"
	}
	if !same(token, g.token) {
		challenge(w, r, next, true)
		return
	}
	g.session.grant(w, r)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func challenge(w http.ResponseWriter, r *http.Request, next string, wrongToken bool) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if isAPI(r) || isHTMX(r) {
		refuse(w, r, http.StatusUnauthorized, "this needs the server's token: open the link that `gatekeeper serve` printed, or send `Authorization: Bearer TOKEN`")
		return
	}
	// The style sheet is behind the token like everything else, so this page carries its own copy.
	style, _ := static.ReadFile("static/base.css")
	digest := sha256.Sum256(style)
	w.Header().Set("Content-Security-Policy", strings.Replace(policy, "style-src 'self'",
		"style-src 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+"'", 1))
	render(w, r, http.StatusUnauthorized, page.SignIn(string(style), next, wrongToken))
}

// refuse answers with an error, in the form that the asker can show.
func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	switch {
	case isAPI(r):
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(huma.NewError(status, message)) // The asker has gone.
	case isHTMX(r):
		render(w, r, status, page.Problem(message))
	default:
		http.Error(w, message, status)
	}
}

func isHTMX(r *http.Request) bool { return r.Header.Get("HX-Request") == "true" }
