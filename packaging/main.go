// Command packaging writes the man pages and the third-party notices of a release into a folder.
// `make dist` runs it, from the repository's root.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: go run ./packaging FOLDER VERSION")
	}
	folder, files := os.Args[1], manPages(os.Args[2])
	var err error
	if files["THIRD_PARTY_NOTICES"], err = notices("."); err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
