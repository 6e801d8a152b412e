package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// frame is a declaration that the walk is inside.
type frame struct {
	*declaration
	// name is what members call their parent, and within is the nearest type.
	name, within string
	// inCode says that variables here are local.
	inCode   bool
	exported bool
	locals   map[string]string
	// label is the last line such as "private:", down to labelLine.
	label     string
	labelLine int
}

type referenceKey struct {
	name, qualifier, within string
	use                     Use
}

// walker goes through declarations and names in the order of the source, knowing what encloses each.
type walker struct {
	*file
	stack      []frame
	references []Reference
	seen       map[referenceKey]int
	members    map[[2]string]bool
}

func (f *file) walk() []Reference {
	w := &walker{file: f, seen: map[referenceKey]int{}, members: map[[2]string]bool{}}
	w.stack = []frame{{declaration: &declaration{span: span{0, len(f.source) + 1}}, exported: true}}
	slices.SortFunc(f.bases, func(a, b capture) int { return a.start - b.start })
	declarations, bases := f.declarations, f.bases
	advance := func(offset int) {
		for {
			switch {
			case len(declarations) > 0 && declarations[0].start <= offset &&
				(len(bases) == 0 || declarations[0].start < bases[0].start):
				w.enter(declarations[0])
				declarations = declarations[1:]
			case len(bases) > 0 && bases[0].start <= offset:
				w.base(bases[0])
				bases = bases[1:]
			default:
				return
			}
		}
	}
	for i, n := range f.names {
		if i == 0 || f.names[i-1].start != n.start {
			advance(n.start)
			w.visit(n)
		}
	}
	advance(len(f.source))
	return w.references
}

// at leaves the frames that end before offset, and returns the innermost that is left.
func (w *walker) at(offset int) *frame {
	for len(w.stack) > 1 && w.stack[len(w.stack)-1].end <= offset {
		w.stack = w.stack[:len(w.stack)-1]
	}
	return &w.stack[len(w.stack)-1]
}

func (w *walker) enter(d *declaration) {
	outer := w.at(d.start)
	inner := frame{declaration: d, name: outer.name, within: outer.within, inCode: true}
	switch d.kind {
	case block:
	case scope:
		inner.name = LastName(typeName(w.text(d.name)))
		inner.within, inner.inCode, inner.exported = inner.name, false, outer.exported
	default:
		s, ok := w.symbol(d, outer)
		if !ok {
			return
		}
		w.outline.Symbols = append(w.outline.Symbols, s)
		// Declarations of values enclose nothing: `int a, b;` is two of them with one span.
		if s.Kind == Property || s.Kind == Type && (w.Language == PlainC || w.Language == CPP) ||
			(s.Kind == Variable || s.Kind == Constant) && !w.isScript() {
			return
		}
		inner.name, inner.exported, inner.inCode = s.Name, s.Exported, s.Kind.IsCallable()
		if s.Kind.IsType() || s.Kind == Module && w.Language == Ruby {
			inner.within = s.Name
		} else if s.Kind == Method {
			inner.within = s.Parent
		}
	}
	w.stack = append(w.stack, inner)
}

func (f *file) isScript() bool { return f.Language == JavaScript || f.Language == TypeScript }

// symbol describes a declaration, unless it turns out to be a local variable or a repeat.
func (w *walker) symbol(d *declaration, outer *frame) (Symbol, bool) {
	s := Symbol{Name: w.text(d.name), Kind: d.kind, Parent: outer.name, Nested: outer.inCode, Of: w.throughLocals(d.of)}
	if w.Language == Ruby {
		s.Name = LastName(dotted(s.Name))
	}
	inType := outer.within != "" && outer.within == outer.name && !outer.inCode
	switch {
	case s.Name == "_", w.isScript() && d.of == "require":
		return s, false
	case s.Kind == Type && d.of == s.Name && strings.Contains(w.text(d.span), "{"):
		return s, false // In C's `typedef struct a {...} a`, the struct says it all.
	case d.parent != span{}:
		s.Parent = LastName(typeName(w.text(d.parent)))
		inType = true
	case s.Kind == Property && outer.kind == Method || s.Kind == Property && w.Language == Python:
		// A constructor declares it for its class.
		outer, inType = &w.stack[max(0, len(w.stack)-2)], true
		s.Parent, s.Nested = outer.within, outer.inCode
	case outer.inCode && (s.Kind == Variable || s.Kind == Constant):
		w.local(s.Name, d.of)
		return s, false
	}
	switch {
	case s.Kind == Function && inType:
		s.Kind = Method
	case s.Kind == Variable && len(s.Name) > 1 && s.Name == strings.ToUpper(s.Name):
		s.Kind = Constant
	case s.Kind == Variable && inType:
		s.Kind = Property
	}
	if s.Kind == Property && (s.Nested || !inType) {
		return s, false
	}
	if w.Language == Python && !s.Kind.IsCallable() && !s.Kind.IsType() {
		// Only the first assignment declares.
		if w.members[[2]string{s.Parent, s.Name}] {
			return s, false
		}
		w.members[[2]string{s.Parent, s.Name}] = true
	}
	w.describe(&s, d)
	if head := " " + s.Signature; s.Kind == Property &&
		(strings.Contains(head, " static final ") || w.Language == CSharp && strings.Contains(head, " const ")) {
		s.Kind = Constant
	}
	s.Bodiless = (w.Language == PlainC || w.Language == CPP) && s.Kind.IsCallable() && s.Kind != Macro && d.body == span{}
	s.Exported = !s.Nested && w.isExported(&s, d, outer)
	return s, true
}

func (w *walker) local(name, of string) {
	top := &w.stack[len(w.stack)-1]
	if len(w.stack) == 1 {
		return
	}
	of = w.throughLocals(of)
	if top.locals == nil {
		top.locals = map[string]string{}
	}
	top.locals[name] = cmp.Or(of, Unknown)
}

// throughLocals rewrites a dotted name that starts with a local variable, or with the enclosing object.
func (w *walker) throughLocals(path string) string {
	head, _, _ := strings.Cut(path, ".")
	if head == "" {
		return ""
	}
	rest := path[len(head):]
	if w.Language != Go {
		switch head {
		case "self", "Self", "this", "cls", "static":
			return Self + rest
		case "base", "parent":
			if w.Language == CSharp && head == "base" || w.Language == PHP && head == "parent" {
				return Super + rest
			}
		}
	}
	of, isLocal := w.lookUp(head)
	switch {
	case !isLocal:
		return path
	case of == Unknown || len(of) > 100:
		return Unknown
	}
	return of + rest
}

func (w *walker) lookUp(name string) (of string, isLocal bool) {
	for i := len(w.stack) - 1; i > 0; i-- {
		if of, ok := w.stack[i].locals[name]; ok {
			return of, true
		}
	}
	return "", false
}

func (w *walker) base(c capture) {
	if top, name := w.at(c.start), typeName(w.text(c.span)); name != "" && top.within != "" && !top.inCode {
		w.outline.Bases = append(w.outline.Bases, Base{
			Type: top.within, Name: name, Use: Use(c.name), Line: w.position(c.start).Line,
		})
	}
}

func (w *walker) visit(n name) {
	top := w.at(n.start)
	key := referenceKey{name: w.text(n.span), within: top.within}
	if n.name == "local" {
		w.local(key.name, n.of)
		return
	}
	_, inImport := covering(w.imports, n.start)
	if n.name == "skip" || key.name == "" || inImport || w.declared[n.start] != nil ||
		n.start >= w.namespace.start && n.end <= w.namespace.end {
		return
	}
	if key.qualifier = cmp.Or(n.of, w.qualifier(n.start)); key.qualifier != "" {
		key.qualifier = w.throughLocals(key.qualifier)
	} else if _, isLocal := w.lookUp(key.name); n.name == "member" || isLocal && !w.hasOwnNamespace(n) {
		return
	}
	key.use = w.use(n)
	i, ok := w.seen[key]
	if !ok {
		i, w.seen[key] = len(w.references), len(w.references)
		w.references = append(w.references, Reference{
			Name: key.name, Qualifier: key.qualifier, Within: key.within, Use: key.use,
		})
	}
	w.references[i].Sites = append(w.references[i].Sites, w.position(n.start))
}

// hasOwnNamespace reports whether a name stands where no local variable could be meant.
func (w *walker) hasOwnNamespace(n name) bool {
	return w.Language == PHP || n.name == "typeid" && w.Language != TypeScript || w.Language == Java && w.use(n) == Call
}

// qualifier returns the dotted name that comes before a name, if any does.
func (f *file) qualifier(offset int) string {
	path := ""
	for range 8 {
		end := f.beforeSeparator(offset)
		if end < 0 {
			break
		}
		if strings.HasSuffix(f.source[:end], "super()") {
			end -= len("()")
		}
		for offset = end; offset > 0 && (isWordByte(f.source[offset-1]) || f.isScript() && strings.IndexByte("$#",
			f.source[offset-1]) >= 0); {
			offset--
		}
		switch {
		case offset == end && (f.source[end] == '\\' || f.source[end] == ':' && (end == 0 || f.source[end-1] != '>')):
			return path // It starts at the root namespace.
		case offset == end:
			return Unknown
		case path == "":
			path = f.source[offset:end]
		default:
			path = f.source[offset:end] + "." + path
		}
	}
	return path
}

// beforeSeparator returns where the text ends that a ".", "::" or the like joins to offset, or -1.
func (f *file) beforeSeparator(offset int) int {
	const space = " \t\n"
	before := strings.TrimRight(f.source[:offset], space)
	cut := 0
	switch {
	case strings.HasSuffix(before, ".."):
	case strings.HasSuffix(before, ".") && f.Language != PHP, strings.HasSuffix(before, `\`) && f.Language == PHP:
		cut = 1
	case strings.HasSuffix(before, "::"),
		strings.HasSuffix(before, "->") && (f.Language == PlainC || f.Language == CPP || f.Language == PHP):
		cut = 2
	}
	if cut == 0 {
		return -1
	}
	if _, inComment := covering(f.comments, len(before)-1); inComment {
		return -1
	}
	before = before[:len(before)-cut]
	if f.source[len(before)] == '\\' || f.source[len(before)] == ':' {
		return len(before)
	}
	return len(strings.TrimRight(before, space+"?!&"))
}

func (f *file) use(n name) Use {
	after := strings.TrimLeft(f.source[n.end:], " ")
	switch {
	case n.name == "key":
		return Assignment
	case strings.HasPrefix(after, "(") && (n.name != "typeid" || strings.HasSuffix(f.source[:n.start], "new ")),
		f.Language == Rust && len(after) > 1 && after[0] == '!' && after[1] != '=',
		f.Language == Ruby && n.name == "id" && !strings.HasPrefix(after, "="):
		return Call
	case n.name == "typeid":
		return AsType
	case len(after) > 1 && (after[0] == '=' && after[1] != '=' && after[1] != '>' || after[1] == '=' && strings.IndexByte("+-*/|&", after[0]) >= 0):
		return Assignment
	}
	return Mention
}
