package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shopFiles() map[string]string {
	return map[string]string{
		"go.mod":     "module shop\n\ngo 1.22\n",
		".gitignore": "ignored.go\n",
		"cart/cart.go": "// Package cart adds up prices.\npackage cart\n\n// Total sums the prices of a basket. <script>alert(1)</script>\n" +
			"func Total(prices []int) (sum int) {\n\tfor _, price := range prices {\n\t\tsum += price\n\t}\n\treturn sum\n}\n",
		"main.go": "package main\n\nimport \"shop/cart\"\n\nfunc main() {\n\tprintln(cart.Total(nil)) // " + strings.Repeat("long", 40) + "\n}\n",
	}
}

func TestExplorerLeadsFromASearchToAUsage(t *testing.T) {
	v := newServer(t, shopFiles()).visitor(phone)
	v.visit("/repositories/" + v.repository + "/map")
	v.sees(".atlas", "cart/cart.go", "func Total")
	v.audit("map")
	v.types("[name=q]", "total\r")
	v.sees(".hit mark", "Total")
	v.sees(".listing", "func Total")
	v.audit("search")
	v.clicks(".hit a", "cart/cart.go")
	v.sees(".source", "<script>alert(1)</script>")
	v.clicks(".relations a", "Total")
	v.sees("#usages", "main.go:6")
	v.audit("symbol")
	v.enters("#usages a", "main.go:6")
	v.sees("[data-marked]", "cart.Total(nil)")
	v.sees(".hljs-keyword", "func")
	v.audit("source")
}

func TestExplorerShowsTheDocuments(t *testing.T) {
	v := newServer(t, shopFiles()).visitor(desk)
	docs := "/repositories/" + v.repository + "/docs"
	v.visit(docs)
	v.sees(".empty", "gatekeeper docs")
	v.exits(0, "docs")
	v.sh(`printf '\n##### Mine\n\n<img src=x onerror=alert(1)> [here](javascript:alert(1)) ![a](https://example.com/a.png)\n' >> .gatekeeper/codebase/ARCHITECTURE.md`)
	v.visit(docs)
	v.sees("article", "<img src=x", "(root) → cart")
	v.holds(`!document.querySelector("article img, article [href^=javascript]")`)
	v.sees(`td[data-label="Folder"]`, "cart")
	v.audit("documents")
	v.clicks("article a", "main.go:5")
	v.sees("[data-marked]", "func main")

	v.write("main.go", "// One.\n// Two.\n"+shopFiles()["main.go"])
	v.must(os.Chtimes(filepath.Join(v.dir, "main.go"), time.Time{}, time.Now().Add(time.Minute)))
	v.must(v.tab.Reload())
	v.sees("#L7[data-marked]", "func main")
	v.says(http.StatusOK, "GET /repositories/"+v.repository+"/map/symbol?name=main.go:main:5", nil, "main.go:7")
	v.says(http.StatusNotFound, "GET "+docs+"/NOTHING", nil, "no document")
}

func TestExplorerAPI(t *testing.T) {
	s := newServer(t, shopFiles())
	for _, name := range []string{"../outside.go", "ignored.go", ".env"} {
		s.write(name, "package main\n\nfunc Hidden() {}\n")
	}
	s.sh("ln -s ../outside.go link.go")
	api := "GET /api/repositories/" + s.repository
	s.says(http.StatusOK, api+"/docs", nil, `"documents":\[\]`)
	s.says(http.StatusOK, api+"/map", nil, "func Total")
	s.says(http.StatusOK, api+"/map/files?limit=1", nil, `"nextOffset":1`)
	s.says(http.StatusOK, api+"/map/file?path=cart/cart.go", nil, `"dependents":\[\{"from":"main.go"`)
	s.says(http.StatusOK, api+"/map/search?q=basket", nil, "cart/cart.go")
	s.says(http.StatusOK, api+"/map/symbol?name=cart.Total", nil, `"usages":\[\{"path":"main.go","line":6`)
	s.says(http.StatusNotFound, api+"/map/symbol?name=Totl", nil, "did you mean Total")
	s.expect(http.StatusNotFound, api+"/map/symbol?name=Hidden", nil)
	for _, path := range []string{"../outside.go", s.work + "/outside.go", "link.go", "ignored.go", ".env", ".git/config"} {
		s.expect(http.StatusNotFound, api+"/map/file?path="+path, nil)
	}
	s.says(http.StatusOK, "GET /repositories/"+s.repository+"/map?q=zzzqqq", nil, "Nothing matches")
	s.says(http.StatusOK, "GET /repositories/"+s.repository+"/map/files", nil, "cart/cart.go")
}
