package codebase

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

type route struct {
	method, path string
	at           place
}

const verbs = `get|post|put|patch|delete|head|options`

// routeForms say what stands before the string that is a route's path. The group, if any, is the method.
var routeForms = []struct {
	languages string
	before    func() *regexp.Regexp
	// relative says that the path need not begin with a slash.
	relative bool
	// modules, if set, are those of which the file must import one.
	modules string
	// name, if set, is the one that the file must have.
	name string
}{
	{languages: "go", before: text.Pattern(`\.Handle(?:Func)?\($`)},
	{languages: "go", before: text.Pattern(`\.(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\($`)},
	{
		languages: "go",
		before:    text.Pattern(`\b(?:r|mux|app|api|group|\w*[rR]outer)\.(Get|Post|Put|Patch|Delete|Head|Options)\($`),
	},
	{languages: "go", before: text.Pattern(`\bhuma\.(Get|Post|Put|Patch|Delete)\(\w+,$`)},
	{
		languages: "go",
		before:    text.Pattern(`Method:\s*http\.Method(\w+),\s*Path:$`),
		modules:   "github.com/danielgtaylor/huma",
	},
	{languages: "js", before: text.Pattern(`\b(?:app|server|fastify|routes|\w*[rR]outer)\.(` + verbs + `|all|route)\($`)},
	{
		languages: "js",
		before:    text.Pattern(`\.(` + verbs + `|all)\($`),
		modules:   "express fastify hono @koa/router koa-router elysia",
	},
	{languages: "js", before: text.Pattern(`@(Get|Post|Put|Patch|Delete|All)\($`), relative: true},
	{languages: "py", before: text.Pattern(`@\w+\.(` + verbs + `|route|api_route|websocket)\($`)},
	{languages: "py", before: text.Pattern(`[^.\w](?:re_)?path\(r?$`), relative: true, modules: "django.urls"},
	{
		languages: "java",
		before:    text.Pattern(`@(Get|Post|Put|Patch|Delete|Request)Mapping\((?:\s*(?:value|path)\s*=)?\s*[{\[]?$`),
		relative:  true,
	},
	{
		languages: "java",
		before:    text.Pattern(`(?:@(GET|POST|PUT|PATCH|DELETE)\s+)?@Path\($`),
		relative:  true,
		modules:   "jakarta.ws.rs javax.ws.rs",
	},
	{languages: "rs", before: text.Pattern(`#\[(` + verbs + `)\($|\.route\($`)},
	{languages: "cs", before: text.Pattern(`(?:\.Map|\[Http)(Get|Post|Put|Patch|Delete)\($`), relative: true},
	{languages: "rb", before: text.Pattern(`\n\s*(` + verbs + `)$`)},
	{languages: "rb", before: text.Pattern(`\n\s*(` + verbs + `)$`), relative: true, name: "routes.rb"},
	{languages: "php", before: text.Pattern(`Route::(` + verbs + `)\($`), relative: true},
}

var (
	// goPattern is the form that Go's own router takes, whatever function passes it on.
	goPattern = text.Pattern(`^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) (/\S*)$`)
	// methodsAfter finds the methods where they follow the path.
	methodsAfter = text.Pattern(`^.(?:[^\n]*(?:methods\s*=\s*[\[(]|\.Methods\(|method\s*=\s*)[^\])\n]*|,\s*(?:\w+::)*(?:` + verbs + `)\([^\n]*|\)(?:\s*\.(?:` + verbs + `)\([^\n]*)+)`)
	verb         = text.Pattern(`(?:\b|Method)(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|Get|Post|Put|Patch|Delete)\b|\b(` + verbs + `)\(`)
)

func (f *file) routes() []route {
	routes := append(f.routesByPath(), f.routesWithNoPath()...)
	for _, form := range routeForms {
		if !slices.Contains(languagesNamed(form.languages), f.Language) ||
			form.name != "" && form.name != path.Base(f.Path) ||
			form.modules != "" && !f.importsAny(strings.Fields(form.modules)...) {
			continue
		}
		for _, literal := range f.text.Strings {
			address, quote := f.text.Text[literal.Start:literal.End], literal.Start-1
			if !form.relative && !strings.HasPrefix(address, "/") || f.isTestAt(quote) {
				continue
			}
			before := strings.TrimRight(f.text.Code[max(0, quote-80):quote], " \t\n")
			if form.relative && form.name == "" && !strings.ContainsAny(before, "@p[:") {
				continue
			}
			if found := form.before().FindStringSubmatch(before); found != nil {
				routes = append(routes, route{
					f.methods(strings.Join(found[1:], ""), literal.End), f.wholePath(cmp.Or(address, "/"), literal.End), f.at(quote),
				})
			}
		}
	}
	for _, literal := range f.text.Strings {
		if words := f.text.Text[literal.Start:literal.End]; f.Language == syntax.Go && strings.Contains(words, " /") {
			if found := goPattern().FindStringSubmatch(words); found != nil {
				routes = append(routes, route{found[1], f.wholePath(found[2], literal.End), f.at(literal.Start)})
			}
		}
	}
	slices.SortStableFunc(routes, func(a, b route) int { return a.at.line - b.at.line })
	return slices.Compact(routes)
}

var (
	bareMapping = text.Pattern(`^@(?:(Get|Post|Put|Patch|Delete)Mapping(?:\(\)|\s)|(Get|Post|Put|Patch|Delete)\(\))`)
	// onClass matches from the end of an annotation's string to the class that it is on.
	onClass = text.Pattern(`^[^{;]*\bclass\s`)
)

// routesWithNoPath finds Spring's and NestJS's methods that answer at their class's own path.
func (f *file) routesWithNoPath() []route {
	if !slices.Contains(languagesNamed("java js"), f.Language) {
		return nil
	}
	var routes []route
	for at := range f.text.Find("@") {
		if found := bareMapping().FindStringSubmatch(ahead(f.text.Code, at)); found != nil {
			routes = append(routes, route{strings.ToUpper(found[1] + found[2]), "/", f.at(at)})
		}
	}
	return routes
}

// wholePath marks a path to which the code adds more.
func (f *file) wholePath(address string, end int) string {
	if after := ahead(f.text.Text, end); strings.HasPrefix(after, "${") ||
		after != "" && strings.HasPrefix(strings.TrimLeft(after[1:], " "), "+") {
		return address + "…"
	}
	return address
}

// methods is empty where the declaration names none.
func (f *file) methods(named string, end int) string {
	if named = strings.ToLower(named); named != "" && slices.Contains(strings.Split(verbs+"|all|websocket", "|"), named) {
		return strings.ToUpper(named)
	}
	if slices.Contains(languagesNamed("java"), f.Language) && onClass().MatchString(ahead(f.text.Code, end)) {
		return "(prefix)"
	}
	found := verb().FindAllStringSubmatch(methodsAfter().FindString(ahead(f.text.Text, end)), -1)
	return strings.Join(each(found, func(groups []string) string { return strings.ToUpper(groups[1] + groups[2]) }), ", ")
}

// routesByPath knows the frameworks in which a file's place is its route: Next.js and SvelteKit.
func (f *file) routesByPath() []route {
	stem, _, _ := strings.Cut(path.Base(f.Path), ".")
	top, known := map[string]string{"route": "/app/", "+server": "/routes/"}[stem]
	_, address, below := strings.Cut("/"+f.folder()+"/", top)
	if !known || !below {
		return nil
	}
	var routes []route
	for _, d := range f.symbols {
		if d.Exported && slices.Contains(strings.Split(strings.ToUpper(verbs), "|"), d.Name) {
			routes = append(routes, route{d.Name, path.Join("/", address), place{f.Path, d.Line}})
		}
	}
	return routes
}
