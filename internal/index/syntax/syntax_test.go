package syntax

import (
	"slices"
	"strings"
	"testing"
)

// FuzzParse repeats a piece, since it is depth and length that break scanners.
func FuzzParse(f *testing.F) {
	position := func(ending string) uint8 { return uint8(slices.Index(grammars, For(ending))) }
	for ending, pieces := range map[string][]string{
		".kt": {"\"${\n"}, ".cs": {"$\"{\n"}, ".py": {"f\"{\n", "def f(", "from . import ("},
		".rb": {"x <<'" + strings.Repeat("a", 300) + "'\n", "f(<<AB,", "\"#{\n"},
		".ts": {"[\n", "import {", "export default "}, ".rs": {"use a::{", "m! {\nfn a() {}\n"}, ".go": {"func (", "a.b("},
		".cpp": {"class A {\n", "int operator"}, ".php": {"<?php use A\\{"}, ".java": {"import a.", "/*"},
	} {
		for _, piece := range pieces {
			f.Add(position(ending), "", piece, uint16(1))
			f.Add(position(ending), "x = ", piece, uint16(1100))
		}
	}
	f.Fuzz(func(t *testing.T, grammar uint8, start, piece string, times uint16) {
		source := strings.ToValidUTF8(start+strings.Repeat(piece, min(int(times), 6000/(len(piece)+1))), "\uFFFD")
		outline, _, err := grammars[int(grammar)%len(grammars)].Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range outline.Symbols {
			if s.Name == "" || s.FirstLine > s.Line || s.Line > s.EndLine || s.EndLine > 1+strings.Count(source, "\n") {
				t.Errorf("found the symbol %+v", s)
			}
		}
	})
}

func TestADocCommentKeepsItsMarkdown(t *testing.T) {
	const want = "**Never** blocks.\n\n# Errors\n* when closed"
	for name, source := range map[string]string{
		"a.rs": "/// **Never** blocks.\n///\n/// # Errors\n/// * when closed\nfn write() {}\n",
		"a.ts": "/**\n * **Never** blocks.\n *\n * # Errors\n * * when closed\n */\nfunction write() {}\n",
	} {
		outline, _, err := For(name).Parse(source)
		if err != nil || outline.Symbols[0].Doc != want {
			t.Errorf("%s: got %+v, %v", name, outline, err)
		}
	}
}
