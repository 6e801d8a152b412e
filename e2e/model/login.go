package model

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

const loginHost = "platform.claude.com"

// Login stands in for the service that refreshes a Claude subscription's tokens. Claude Code has its
// address built in, so it is reached through a proxy that leads nowhere else.
type Login struct {
	// Env sends Claude Code to it.
	Env []string
	// Refreshes counts the tokens that it has replaced. Only the latest one is accepted.
	Refreshes atomic.Int64
}

// ExpiredLogin is a .credentials.json that a new Login will refresh.
const ExpiredLogin = `{"claudeAiOauth": {"accessToken": "access-0", "refreshToken": "refresh-0", "expiresAt": 1,
	"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`

// StartLogin serves on loopback until the test ends.
func StartLogin(t testing.TB) *Login {
	l := &Login{}
	certificate := selfSigned(t)
	service := httptest.NewUnstartedServer(http.HandlerFunc(l.refresh))
	service.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	service.StartTLS()
	t.Cleanup(service.Close)
	proxy := httptest.NewServer(tunnelTo(service.Listener.Addr().String()))
	t.Cleanup(proxy.Close)

	trusted := filepath.Join(t.TempDir(), "login.pem")
	if err := os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o644); err != nil {
		t.Fatal(err)
	}
	l.Env = []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1,localhost", "NODE_EXTRA_CA_CERTS=" + trusted}
	return l
}

// refresh gives out tokens that are already about to expire, so that every process needs new ones.
func (l *Login) refresh(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Token string `json:"refresh_token"`
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	if request.Token != fmt.Sprint("refresh-", l.Refreshes.Load()) {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	n := l.Refreshes.Add(1)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{
		"access_token": fmt.Sprint("access-", n), "refresh_token": fmt.Sprint("refresh-", n),
		"expires_in": 60, "scope": "user:inference user:profile",
	})
}

func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != loginHost+":443" {
			http.NotFound(w, r)
			return
		}
		service, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(service, client)
			_ = service.Close()
		}()
		_, _ = io.Copy(client, service)
		_ = client.Close()
	}
}

func selfSigned(t testing.TB) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "scripted login"}, DNSNames: []string{loginHost},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}
