// Command rules writes gitleaks.toml.gz, a copy of gitleaks's rules. Importing them would link a dozen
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

// packedRules is where the copy is, from the repository's root.
const packedRules = "internal/secret/gitleaks.toml.gz"

func main() {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, gitleaks.DefaultConfig)
	if err := errors.Join(err, w.Close()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("../"+packedRules, packed.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
