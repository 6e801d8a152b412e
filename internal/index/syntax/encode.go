package syntax

import (
	"slices"

	"gatekeeper/internal/index/wire"
)

// Encode packs an outline for the cache, in three parts, since most readers need only the first one or two.
func (o *Outline) Encode() (head, symbols, prose []byte) {
	var h, s, p wire.Writer
	h.String(o.Package)
	wire.PutList(&h, o.Imports, func(i *Import) {
		h.String(i.Module, i.Name, i.As)
		h.Int(i.Line)
		h.Bool(i.Submodule)
	})
	wire.PutList(&s, o.Symbols, func(symbol *Symbol) {
		s.String(symbol.Name, symbol.Parent, symbol.Of)
		s.Int(slices.Index(kinds, symbol.Kind), symbol.Line, symbol.Column, symbol.FirstLine, symbol.EndLine)
		s.Bool(symbol.Nested, symbol.Bodiless, symbol.Exported)
		p.String(symbol.Signature, symbol.Doc)
	})
	wire.PutList(&s, o.Bases, func(b *Base) {
		s.String(b.Type, b.Name)
		s.Int(slices.Index(uses, b.Use), b.Line)
	})
	return h, s, p
}

// DecodeOutline reverses Outline.Encode. Without symbols it has only the package and imports, and
// without prose no signatures or doc comments.
func DecodeOutline(head, symbols, prose []byte) *Outline {
	r := wire.NewReader(head)
	o := &Outline{Package: r.String(), Imports: wire.List(r, func() Import {
		return Import{Module: r.String(), Name: r.String(), As: r.String(), Line: r.Int(), Submodule: r.Bool()}
	})}
	if symbols == nil {
		return o
	}
	r = wire.NewReader(symbols)
	o.Symbols = wire.List(r, func() Symbol {
		return Symbol{
			Name: r.String(), Parent: r.String(), Of: r.String(),
			Kind: kinds[r.Int()], Position: Position{r.Int(), r.Int()}, FirstLine: r.Int(), EndLine: r.Int(),
			Nested: r.Bool(), Bodiless: r.Bool(), Exported: r.Bool(),
		}
	})
	o.Bases = wire.List(r, func() Base {
		return Base{Type: r.String(), Name: r.String(), Use: uses[r.Int()], Line: r.Int()}
	})
	if prose != nil {
		r = wire.NewReader(prose)
		for i := range o.Symbols {
			o.Symbols[i].Signature, o.Symbols[i].Doc = r.String(), r.String()
		}
	}
	return o
}

// EncodeReferences packs a file's references for the cache.
func EncodeReferences(references []Reference) []byte {
	var w wire.Writer
	wire.PutList(&w, references, func(r *Reference) {
		w.String(r.Name, r.Qualifier, r.Within)
		w.Int(slices.Index(uses, r.Use))
		wire.PutList(&w, r.Sites, func(p *Position) { w.Int(p.Line, p.Column) })
	})
	return w
}

// DecodeReferences reverses EncodeReferences.
func DecodeReferences(data []byte) []Reference {
	r := wire.NewReader(data)
	return wire.List(r, func() Reference {
		return Reference{
			Name: r.String(), Qualifier: r.String(), Within: r.String(), Use: uses[r.Int()],
			Sites: wire.List(r, func() Position { return Position{r.Int(), r.Int()} }),
		}
	})
}
