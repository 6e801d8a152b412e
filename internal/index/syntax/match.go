package syntax

import "strings"

// match parses source and hands over each match of the grammar's query, in no useful order.
func (g *Grammar) match(source []byte, f *file) (broken bool, err error) {
	g.once.Do(func() {
		var text []byte
		for name := range strings.FieldsSeq(g.queries) {
			part, _ := queries.ReadFile("queries/" + name + ".scm")
			text = append(text, part...)
		}
		g.compiled, g.err = compile(g.parser, string(text))
	})
	if g.err != nil {
		return false, g.err
	}
	return g.compiled.run(source, func(matches []uint32) {
		const plainName = 5 // The numbers in a match of one capture, which most are.
		f.names = make([]name, 0, len(matches)/plainName)
		var captures []capture
		for len(matches) > 0 {
			pattern, count, wanted := int(matches[0]), int(matches[1]), true
			captures, matches = captures[:0], matches[2:]
			for range count {
				c := capture{g.compiled.captures[matches[0]], span{int(matches[1]), int(matches[2])}}
				if text, isTest := strings.CutPrefix(c.name, "is."); isTest {
					wanted = wanted && f.text(c.span) == text
				} else {
					captures = append(captures, c)
				}
				matches = matches[3:]
			}
			if wanted {
				f.collect(pattern, captures)
			}
		}
	}), nil
}
