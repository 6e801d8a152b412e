package lsp

import (
	"path/filepath"
	"strings"
	"unicode/utf16"

	"gatekeeper/internal/text"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// positions translates between places and the protocol's positions, which count UTF-16 units from 0.
type positions struct {
	root  string
	lines map[string][]string
}

func newPositions(root string) positions { return positions{root, map[string][]string{}} }

// line counts from 0.
func (p positions) line(file string, number int) string {
	if p.lines[file] == nil {
		p.lines[file] = strings.Split(text.ReadOrEmpty(file), "\n")
	}
	if number < 0 || number >= len(p.lines[file]) {
		return ""
	}
	return p.lines[file][number]
}

func (p positions) encode(at Place) protocol.TextDocumentPositionParams {
	file := filepath.Join(p.root, at.Path)
	line := p.line(file, at.Line-1)
	before := line[:min(len(line), max(0, at.Column-1))]
	return protocol.TextDocumentPositionParams{
		TextDocument: protocol.TextDocumentIdentifier{URI: uri.File(file)},
		Position:     protocol.Position{Line: uint32(at.Line - 1), Character: uint32(len(utf16.Encode([]rune(before))))},
	}
}

func (p positions) decode(locations []protocol.Location) (places []Place) {
	for _, location := range locations {
		if !location.URI.IsFile() {
			continue
		}
		file, start := location.URI.Path(), location.Range.Start
		units := utf16.Encode([]rune(p.line(file, int(start.Line))))
		before := string(utf16.Decode(units[:min(len(units), int(start.Character))]))
		places = append(places, Place{strings.TrimPrefix(file, p.root+"/"), int(start.Line) + 1, len(before) + 1})
	}
	return places
}
