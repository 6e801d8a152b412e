package syntax

// This is the only file that needs cgo. To vet the rest for another system, CI puts
// .ci/treesitter.go.txt in its place.
//
// The Go binding supplies tree-sitter and its grammars, but is not called: it crosses into C three
// times and allocates for every capture, which costs half as much again as the parse. Here a file
// is parsed and queried in one call. The declarations are those of tree-sitter 0.22's api.h.

/*
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct { uint32_t context[4]; const void *id, *tree; } Node;
typedef struct { Node node; uint32_t index; } Capture;
typedef struct { uint32_t id; uint16_t pattern, count; const Capture *captures; } Match;

void *tree_sitter_c(void), *tree_sitter_cpp(void), *tree_sitter_c_sharp(void), *tree_sitter_go(void),
	*tree_sitter_java(void), *tree_sitter_javascript(void), *tree_sitter_kotlin(void), *tree_sitter_php(void),
	*tree_sitter_python(void), *tree_sitter_ruby(void), *tree_sitter_rust(void), *tree_sitter_tsx(void),
	*tree_sitter_typescript(void);
void *ts_query_new(void *language, const char *source, uint32_t length, uint32_t *error_offset, int *error_type);
uint32_t ts_query_capture_count(void *query);
const char *ts_query_capture_name_for_id(void *query, uint32_t id, uint32_t *length);
void *ts_parser_new(void), ts_parser_delete(void *parser), ts_parser_set_timeout_micros(void *parser, uint64_t micros);
bool ts_parser_set_language(void *parser, void *language);
void *ts_parser_parse_string(void *parser, void *old_tree, const char *source, uint32_t length), ts_tree_delete(void *tree);
Node ts_tree_root_node(void *tree);
bool ts_node_has_error(Node);
uint32_t ts_node_start_byte(Node), ts_node_end_byte(Node);
void *ts_query_cursor_new(void), ts_query_cursor_delete(void *cursor), ts_query_cursor_exec(void *cursor, void *query, Node);
void ts_query_cursor_set_max_start_depth(void *cursor, uint32_t depth), ts_query_cursor_set_match_limit(void *cursor, uint32_t limit);
bool ts_query_cursor_next_match(void *cursor, Match *);

typedef struct { const void *tree, *id; uint32_t context[3]; } Cursor;
Cursor ts_tree_cursor_new(Node);
void ts_tree_cursor_delete(Cursor *);
Node ts_tree_cursor_current_node(const Cursor *);
uint16_t ts_tree_cursor_current_field_id(const Cursor *), ts_node_symbol(Node);
bool ts_tree_cursor_goto_first_child(Cursor *), ts_tree_cursor_goto_next_sibling(Cursor *), ts_tree_cursor_goto_parent(Cursor *);
bool ts_node_is_named(Node);
uint32_t ts_language_symbol_count(void *language), ts_language_field_count(void *language);
const char *ts_language_symbol_name(void *language, uint16_t symbol), *ts_language_field_name_for_id(void *language, uint16_t id);

typedef struct { uint32_t *numbers; size_t length; bool broken; } Matches;

static void *parse(void *language, const char *source, uint32_t length, uint64_t micros) {
	void *parser = ts_parser_new();
	ts_parser_set_language(parser, language);
	ts_parser_set_timeout_micros(parser, micros);
	void *tree = ts_parser_parse_string(parser, NULL, source, length);
	ts_parser_delete(parser);
	return tree;
}

static Matches list_nodes(void *language, const char *source, uint32_t length, uint64_t micros) {
	Matches found = {NULL, 0, true};
	void *tree = parse(language, source, length, micros);
	if (!tree) return found;
	Cursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree));
	size_t room = 0;
	for (uint32_t depth = 0;;) {
		if (found.length + 6 > room) {
			room = 2 * room + 4096;
			found.numbers = realloc(found.numbers, room * sizeof(uint32_t));
			if (!found.numbers) abort();
		}
		Node node = ts_tree_cursor_current_node(&cursor);
		found.numbers[found.length++] = depth;
		found.numbers[found.length++] = ts_node_symbol(node);
		found.numbers[found.length++] = ts_tree_cursor_current_field_id(&cursor);
		found.numbers[found.length++] = ts_node_is_named(node);
		found.numbers[found.length++] = ts_node_start_byte(node);
		found.numbers[found.length++] = ts_node_end_byte(node);
		if (depth < 300 && ts_tree_cursor_goto_first_child(&cursor)) {
			depth++;
			continue;
		}
		while (depth > 0 && !ts_tree_cursor_goto_next_sibling(&cursor)) {
			ts_tree_cursor_goto_parent(&cursor);
			depth--;
		}
		if (depth == 0) break;
	}
	ts_tree_cursor_delete(&cursor);
	ts_tree_delete(tree);
	return found;
}

static Matches find_matches(void *language, void *query, const char *source, uint32_t length, uint64_t micros) {
	Matches found = {NULL, 0, true};
	void *tree = parse(language, source, length, micros);
	if (!tree) return found;
	found.broken = ts_node_has_error(ts_tree_root_node(tree));
	void *cursor = ts_query_cursor_new();
	// Without these, a query takes quadratic time on deep nesting and on long lists.
	ts_query_cursor_set_max_start_depth(cursor, 300);
	ts_query_cursor_set_match_limit(cursor, 256);
	ts_query_cursor_exec(cursor, query, ts_tree_root_node(tree));
	size_t room = 0;
	for (Match m; ts_query_cursor_next_match(cursor, &m);) {
		if (found.length + 2 + 3 * m.count > room) {
			room = 2 * room + 4096 + 3 * m.count;
			found.numbers = realloc(found.numbers, room * sizeof(uint32_t));
			if (!found.numbers) abort();
		}
		found.numbers[found.length++] = m.pattern;
		found.numbers[found.length++] = m.count;
		for (int i = 0; i < m.count; i++) {
			found.numbers[found.length++] = m.captures[i].index;
			found.numbers[found.length++] = ts_node_start_byte(m.captures[i].node);
			found.numbers[found.length++] = ts_node_end_byte(m.captures[i].node);
		}
	}
	ts_query_cursor_delete(cursor);
	ts_tree_delete(tree);
	return found;
}
*/
import "C"

import (
	"fmt"
	"time"
	"unsafe"

	// Each of these is imported for the C that it links in.
	_ "github.com/smacker/go-tree-sitter/c"
	_ "github.com/smacker/go-tree-sitter/cpp"
	_ "github.com/smacker/go-tree-sitter/csharp"
	_ "github.com/smacker/go-tree-sitter/golang"
	_ "github.com/smacker/go-tree-sitter/java"
	_ "github.com/smacker/go-tree-sitter/javascript"
	_ "github.com/smacker/go-tree-sitter/kotlin"
	_ "github.com/smacker/go-tree-sitter/php"
	_ "github.com/smacker/go-tree-sitter/python"
	_ "github.com/smacker/go-tree-sitter/ruby"
	_ "github.com/smacker/go-tree-sitter/rust"
	_ "github.com/smacker/go-tree-sitter/typescript/tsx"
	_ "github.com/smacker/go-tree-sitter/typescript/typescript"
)

// parseLimit stops a parse whose error recovery has gone quadratic.
const parseLimit = 10 * time.Second

// query is a grammar with its compiled query, and lives as long as the process.
type query struct {
	language, compiled unsafe.Pointer
	captures           []string
}

func languageOf(parser string) unsafe.Pointer {
	return map[string]unsafe.Pointer{
		"c": C.tree_sitter_c(), "cpp": C.tree_sitter_cpp(), "csharp": C.tree_sitter_c_sharp(), "golang": C.tree_sitter_go(),
		"java": C.tree_sitter_java(), "javascript": C.tree_sitter_javascript(), "kotlin": C.tree_sitter_kotlin(),
		"php": C.tree_sitter_php(), "python": C.tree_sitter_python(),
		"ruby": C.tree_sitter_ruby(), "rust": C.tree_sitter_rust(),
		"tsx": C.tree_sitter_tsx(), "typescript": C.tree_sitter_typescript(),
	}[parser]
}

func compile(parser, source string) (*query, error) {
	q := &query{language: languageOf(parser)}
	var offset, length C.uint32_t
	var kind C.int
	q.compiled = C.ts_query_new(q.language, (*C.char)(unsafe.Pointer(unsafe.StringData(source))), C.uint32_t(len(source)),
		&offset, &kind)
	if q.compiled == nil {
		return nil, fmt.Errorf("the query for %s is wrong at %.40q", parser, source[offset:])
	}
	for id := range C.ts_query_capture_count(q.compiled) {
		name := C.ts_query_capture_name_for_id(q.compiled, id, &length)
		q.captures = append(q.captures, C.GoStringN(name, C.int(length)))
	}
	return q, nil
}

// run parses source and hands over its matches. Each is its pattern, its number of captures, and
// for each capture its id, start and end. It reports whether the source had errors.
func (q *query) run(source []byte, read func(matches []uint32)) (broken bool) {
	found := C.find_matches(q.language, q.compiled, (*C.char)(unsafe.Pointer(unsafe.SliceData(source))),
		C.uint32_t(len(source)), C.uint64_t(parseLimit.Microseconds()))
	defer C.free(unsafe.Pointer(found.numbers))
	read(unsafe.Slice((*uint32)(found.numbers), found.length))
	return bool(found.broken)
}

// namesOf returns a grammar's types of node and its fields, each by its number.
func namesOf(parser string) (types, fields []string) {
	language := languageOf(parser)
	for id := range C.ts_language_symbol_count(language) {
		types = append(types, C.GoString(C.ts_language_symbol_name(language, C.uint16_t(id))))
	}
	for id := range C.ts_language_field_count(language) + 1 {
		fields = append(fields, C.GoString(C.ts_language_field_name_for_id(language, C.uint16_t(id))))
	}
	return types, fields
}

// listNodes parses source and hands over its nodes, parents first. Each is its depth, its type, its field,
// whether it is named, its start and its end.
func listNodes(parser string, source []byte, read func(nodes []uint32)) {
	text := (*C.char)(unsafe.Pointer(unsafe.SliceData(source)))
	found := C.list_nodes(languageOf(parser), text, C.uint32_t(len(source)), C.uint64_t(parseLimit.Microseconds()))
	defer C.free(unsafe.Pointer(found.numbers))
	read(unsafe.Slice((*uint32)(found.numbers), found.length))
}
