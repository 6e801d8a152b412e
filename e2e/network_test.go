package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// condition is what a network does to each form that is sent.
type condition int32

const (
	working condition = iota
	// slow holds it back until the condition changes.
	slow
	// cut breaks the connection before it arrives, and losesAnswers after.
	cut
	losesAnswers
)

// network stands between a browser and the server.
type network struct {
	proxy     *httputil.ReverseProxy
	condition atomic.Int32
}

func (n *network) set(c condition) { n.condition.Store(int32(c)) }

func (n *network) is(c condition) bool { return condition(n.condition.Load()) == c }

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.URL.Path, "hx-sse") {
		time.Sleep(300 * time.Millisecond) // A page must work in whatever order its scripts arrive.
	}
	if r.Method != http.MethodPost {
		n.proxy.ServeHTTP(w, r)
		return
	}
	for n.is(slow) && r.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	switch {
	case n.is(working):
		n.proxy.ServeHTTP(w, r)
		return
	case n.is(losesAnswers):
		n.proxy.ServeHTTP(httptest.NewRecorder(), r)
	}
	panic(http.ErrAbortHandler) // This closes the connection.
}

// throughNetwork has the visitor reach the server through a network that the test controls.
func (v *visitor) throughNetwork() *network {
	target, err := url.Parse(v.URL)
	v.must(err)
	n := &network{proxy: httputil.NewSingleHostReverseProxy(target)}
	n.proxy.ErrorLog = log.New(io.Discard, "", 0)
	between := httptest.NewServer(n)
	v.Cleanup(func() {
		n.set(working)
		_ = between.Listener.Close()
		between.CloseClientConnections()
	})
	v.address = between.URL
	v.must(v.tab.Visit(strings.Replace(v.Link, v.URL, v.address, 1))) // A sign-in holds for one port.
	return n
}
