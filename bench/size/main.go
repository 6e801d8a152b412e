// Command size measures the binary: as it is installed, and stripped as it is released.
package main

import (
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"gatekeeper/bench/internal/rig"
)

func main() {
	r := rig.New()
	defer r.Close()
	stripped := r.Program + "-stripped"
	rig.Run(exec.Command("go", "build", "-ldflags", "-s -w", "-o", stripped, "./cmd/gatekeeper"))
	info, err := buildinfo.ReadFile(r.Program)
	rig.Check(err)
	released := read(stripped)
	fmt.Println("| From `go install` | Stripped | Of that, grammars | Gzipped | Modules linked |\n|--:|--:|--:|--:|--:|")
	fmt.Printf("| %d MB | %d MB | %d MB | %d MB | %d |\n",
		len(read(r.Program))>>20, len(released)>>20, grammars(r.Program)>>20, gzipped(released)>>20, len(info.Deps))
}

func read(path string) []byte {
	data, err := os.ReadFile(path)
	rig.Check(err)
	return data
}

func gzipped(data []byte) int {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(data)
	rig.Check(errors.Join(err, w.Close()))
	return packed.Len()
}

// grammars adds up tree-sitter's symbols, which are nearly all parse tables.
func grammars(program string) (total int) {
	for line := range strings.Lines(rig.Run(exec.Command("go", "tool", "nm", "-size", program))) {
		if fields := strings.Fields(line); len(fields) == 4 && strings.HasPrefix(strings.TrimPrefix(fields[3], "_"), "ts_") {
			size, err := strconv.Atoi(fields[1])
			rig.Check(err)
			total += size
		}
	}
	return total
}
