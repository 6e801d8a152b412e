// Command pack writes gitleaks.toml.gz, a copy of gitleaks's rules. Importing them would link a dozen
// modules for the sake of one string. The copy is compressed since it quotes keys, as examples to
// allow, that would alarm a scanner of this repository.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"os"

	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

func main() {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, gitleaks.DefaultConfig)
	if err := errors.Join(err, w.Close()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("gitleaks.toml.gz", packed.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
