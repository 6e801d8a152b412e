// Command gen writes the manual's two references from the code. Run it from the repository's root,
// or through `go generate ./...`.
package main

//go:generate go run . -root ../..

import (
	"flag"
	"log"
	"os"
	"path/filepath"
)

func main() {
	root := flag.String("root", ".", "the repository's root")
	check := flag.Bool("check", false, "fail if a page is out of date, instead of writing it")
	flag.Parse()
	log.SetFlags(0)
	settings, err := configReference(filepath.Join(*root, "internal", "config"))
	if err != nil {
		log.Fatal(err)
	}
	for name, page := range map[string]string{"commands.md": commandReference(), "configuration.md": settings} {
		file := filepath.Join(*root, "docs", name)
		if !*check {
			if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
				log.Fatal(err)
			}
		} else if current, _ := os.ReadFile(file); string(current) != page {
			log.Fatalf("%s is out of date; run `go generate ./docs/gen`", file)
		}
	}
}
