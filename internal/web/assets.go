package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed static/*.css static/*.js static/*.svg static/vendor/*.js
var static embed.FS

// assetsURL changes with any of the files below it, so that a browser can keep them for good.
var assetsURL = sync.OnceValue(func() string {
	digest := sha256.New()
	_ = fs.WalkDir(static, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := static.ReadFile(name) // A folder has none.
		digest.Write(data)
		return nil
	})
	return fmt.Sprintf("/static/%x", digest.Sum(nil)[:6])
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	http.ServeFileFS(w, r, static, "static/"+r.PathValue("name"))
}
