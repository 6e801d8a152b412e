package lsp

import (
	"path"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"gatekeeper/internal/text"
)

const (
	// mostMentions is how many files are opened for one question, and mostOpen how many in all.
	mostMentions, mostOpen = 200, 1000
)

// documents keeps a server's view of the files in step with the tree. A changed file is sent whole,
// since a server that watched the disk could answer before it had noticed.
type documents struct {
	server *server
	// versions are those of the last question, and open counts how often each open file has been sent.
	versions map[string]string
	open     map[string]int32
}

func newDocuments(s *server, versions map[string]string) *documents {
	return &documents{server: s, versions: versions, open: map[string]int32{}}
}

// canFollow is false after a change that cannot be sent as a file's text: a deletion, or a manifest's.
func (d *documents) canFollow(versions map[string]string) bool {
	l := d.server.language
	for file := range d.versions {
		if versions[file] == "" && (l.reads(file) || l.isManifest(file)) {
			return false
		}
	}
	changed := 0
	for file, version := range versions {
		if version == d.versions[file] {
			continue
		}
		if l.isManifest(file) {
			return false
		}
		changed++
	}
	return len(d.open)+changed < mostOpen
}

// update sends the files that have changed, and opens those that a question needs.
func (d *documents) update(q Question) error {
	l := d.server.language
	var wanted []string
	for file, version := range q.Versions {
		if version != d.versions[file] && l.reads(file) {
			wanted = append(wanted, file)
		}
	}
	slices.Sort(wanted)
	needed := []string{q.At.Path}
	if l.readsOpenFiles {
		mentions := slices.DeleteFunc(slices.Clone(q.Mentions), func(file string) bool { return !l.reads(file) })
		needed = append(needed, mentions[:min(len(mentions), mostMentions)]...)
	}
	for _, file := range needed {
		if d.open[file] == 0 && !slices.Contains(wanted, file) {
			wanted = append(wanted, file)
		}
	}
	for _, file := range wanted {
		if err := d.send(file); err != nil {
			return err
		}
	}
	d.versions = q.Versions
	return nil
}

func (d *documents) send(file string) error {
	full := filepath.Join(d.server.root, file)
	content := text.ReadOrEmpty(full)
	d.open[file]++
	if d.open[file] == 1 {
		id := protocol.LanguageKind(d.server.language.ids[path.Ext(file)])
		return d.server.notify(protocol.MethodTextDocumentDidOpen, &protocol.DidOpenTextDocumentParams{
			TextDocument: protocol.TextDocumentItem{URI: uri.File(full), LanguageID: id, Version: 1, Text: content},
		})
	}
	change := &protocol.DidChangeTextDocumentParams{
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: content}},
	}
	change.TextDocument.URI, change.TextDocument.Version = uri.File(full), d.open[file]
	return d.server.notify(protocol.MethodTextDocumentDidChange, change)
}
