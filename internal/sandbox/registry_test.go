package sandbox

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

type files = map[string]string

// registry serves the packages "first" and "second" on loopback, in each toolchain's protocol.
func (w *world) registry() *httptest.Server {
	served := files{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, found := served[r.URL.Path]
		if !found {
			http.NotFound(rw, r)
			return
		}
		if strings.HasPrefix(body, "<a") {
			rw.Header().Set("Content-Type", "text/html")
		}
		http.ServeContent(rw, r, "", time.Unix(1e9, 0), strings.NewReader(body))
	}))
	url := "http://" + server.Listener.Addr().String()
	for _, name := range []string{"first", "second"} {
		publishModule(served, name)
		publishNode(served, name, url)
		publishWheel(served, name)
		publishCrate(served, name, url)
	}
	server.Start()
	w.Cleanup(server.Close)
	return server
}

func publishModule(served files, name string) {
	module := "example.test/" + name
	at := "/go/" + module + "/@v/"
	served[at+"list"] = "v1.0.0\n"
	served[at+"v1.0.0.info"] = `{"Version": "v1.0.0"}`
	served[at+"v1.0.0.mod"] = "module " + module + "\n"
	served[at+"v1.0.0.zip"] = zipOf(files{
		module + "@v1.0.0/go.mod": "module " + module + "\n", module + "@v1.0.0/a.go": "package " + name + "\nconst N = 1\n",
	})
}

func publishNode(served files, name, url string) {
	archive := tarOf(files{
		"package/package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name), "package/index.js": "exports.n = 1\n",
	})
	sum := sha512.Sum512([]byte(archive))
	file := "/npm/" + name + "/-/" + name + "-1.0.0.tgz"
	served[file] = archive
	served["/npm/"+name] = fmt.Sprintf(`{"name": %[1]q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
		{"name": %[1]q, "version": "1.0.0", "dist": {"tarball": %q, "integrity": "sha512-%s"}}}}`,
		name, url+file, base64.StdEncoding.EncodeToString(sum[:]))
}

func publishWheel(served files, name string) {
	file, info := "/wheels/"+name+"-1.0-py3-none-any.whl", name+"-1.0.dist-info/"
	served["/simple/"+name+"/"] = fmt.Sprintf(`<a href=%q>%s</a>`, file, strings.TrimPrefix(file, "/wheels/"))
	served[file] = zipOf(files{
		name + ".py": "N = 1\n", info + "RECORD": name + ".py,,\n",
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	})
}

func publishCrate(served files, name, url string) {
	archive := tarOf(files{
		name + "-1.0.0/Cargo.toml": fmt.Sprintf("[package]\nname = %q\nversion = \"1.0.0\"\n", name),
		name + "-1.0.0/src/lib.rs": "pub const N: u8 = 1;\n",
	})
	served["/cargo/config.json"] = fmt.Sprintf(`{"dl": "%s/crates"}`, url)
	served["/crates/"+name+"/1.0.0/download"] = archive
	served["/cargo/"+crateIndexPath(name)] = fmt.Sprintf(`{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`,
		name, sha256.Sum256([]byte(archive)))
}

func zipOf(contents files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, body := range contents {
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(body))
	}
	_ = archive.Close()
	return out.String()
}

func tarOf(contents files) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, body := range contents {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(body))})
		_, _ = archive.Write([]byte(body))
	}
	_ = archive.Close()
	_ = compressed.Close()
	return out.String()
}
