package plan

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"gatekeeper/internal/text"
)

// box is a tick box. It is the first on its line, or else the last.
type box struct {
	line         int
	last, ticked bool
	// word is set where the file has a status in the place of a box.
	word *statusWord
}

// statusWord is a value such as "pending" or "false". It comes after some earlier ones on its line.
type statusWord struct {
	written string
	earlier int
	// done and open are what a tick, and taking one back, write in its place.
	done, open string
}

// Other tools mark work that is under way with "-", "~" and the like. That is not a tick.
const (
	tickMarks = "xXхХ✓✔✅"
	boxSyntax = `\[([ ~/>!?` + tickMarks + `-]?)\x{FE0F}?\]`
)

var (
	// A star after a box is how Kiro marks a task as optional.
	leadingBox = text.Pattern(`^` + boxSyntax + `(?:\\?\*\s+|\s+|$|([^(\[:]))`)
	finalBox   = text.Pattern(`\s` + boxSyntax + `$`)
	anyBox     = text.Pattern(`[\[［][ \x{00A0}\x{3000}~/>!?ｘＸ` + tickMarks + `-]?\x{FE0F}?[\]］]`)
)

func cutBox(s string, line int) (*box, string) {
	if !strings.HasPrefix(s, "[") && !strings.HasPrefix(s, "［") {
		return nil, s
	}
	m := leadingBox().FindStringSubmatch(opening(s))
	if m == nil {
		return nil, s
	}
	return &box{line: line, ticked: isTick(m[1])}, after(s, strings.TrimSuffix(m[0], m[2]))
}

func isTick(mark string) bool { return mark != "" && strings.Contains(tickMarks, mark) }

// parseHeading reads a heading's text, which may have a box before or after its number, or at its end.
func parseHeading(s string, line int) (label, *box) {
	b, s := cutBox(s, line)
	if b == nil && (strings.HasSuffix(s, "]") || strings.HasSuffix(s, "］")) {
		if m := finalBox().FindStringSubmatch(narrow(s)); m != nil {
			runes := []rune(s)
			b, s = &box{line: line, last: true, ticked: isTick(m[1])}, string(runes[:len(runes)-utf8.RuneCountInString(m[0])])
		}
	}
	l := parseLabel(s)
	if b == nil {
		b, l.title = cutBox(l.title, line)
	}
	return l, b
}

// WithoutTicks returns a plan's text with every box empty, and every status that stands for one open.
func WithoutTicks(s string) string {
	if strings.HasPrefix(strings.TrimSpace(s), "{") {
		s = jsonStatus().ReplaceAllString(s, "$1")
	} else if frontMatter, body, found := strings.Cut(s, "\n---"); found && strings.HasPrefix(s, "---") {
		s = todoStatus().ReplaceAllString(frontMatter, "$1") + "\n---" + body
	}
	return withoutBoxTicks(s)
}

var (
	jsonStatus = text.Pattern(`("(?:passes|status)"\s*:\s*)(?:true|false|"(?:done|completed|review|pending|in-progress)")`)
	todoStatus = text.Pattern(`([\s{,]status: *["']?)(?:completed|done|pending|in[_-]progress)\b`)
)

func withoutBoxTicks(s string) string { return anyBox().ReplaceAllString(s, "[ ]") }

// Tick returns a plan file with the boxes of the given steps ticked, and every other byte as it was.
// A step that the file no longer has, word for word, is passed over.
func Tick(file []byte, name string, ids ...string) []byte {
	return rewriteBoxes(file, name, among(ids), true)
}

// Untick is the reverse of Tick.
func Untick(file []byte, name string, ids ...string) []byte {
	return rewriteBoxes(file, name, among(ids), false)
}

func among(ids []string) func(*Step, int) bool {
	chosen := make(map[string]bool, len(ids))
	for _, id := range ids {
		chosen[id] = true
	}
	return func(step *Step, _ int) bool { return chosen[step.ID] }
}

func rewriteBoxes(file []byte, name string, chosen func(step *Step, box int) bool, ticked bool) []byte {
	steps, err := boxesIn(text.Decode(file), name)
	if err != nil {
		return file
	}
	byLine := map[int][]box{}
	after, hasWords := slices.Clone(steps), false
	for n, step := range steps {
		for i, b := range step.boxes {
			if b.ticked == ticked || !chosen(step, i) {
				continue
			}
			byLine[b.line] = append(byLine[b.line], b)
			hasWords = hasWords || b.word != nil
			if after[n] == step {
				after[n] = &Step{ID: step.ID, boxes: slices.Clone(step.boxes)}
			}
			after[n].boxes[i].ticked = ticked
		}
	}
	if len(byLine) == 0 {
		return file
	}
	enc := encodingOf(file)
	out := make([]byte, 0, len(file))
	for number := 0; len(file) > 0; number++ {
		line := file[:enc.lineLength(file)]
		out = append(out, enc.setBoxes(line, byLine[number], ticked)...)
		file = file[len(line):]
	}
	// A status word moves what follows it on its line, so a plan that has those is parsed again.
	if !hasWords {
		remember(text.Decode(out), name, after)
	}
	return out
}

// encoding is UTF-16 in one byte order, or with none UTF-8.
type encoding struct{ order binary.ByteOrder }

func encodingOf(file []byte) encoding {
	switch {
	case bytes.HasPrefix(file, []byte{0xff, 0xfe}):
		return encoding{binary.LittleEndian}
	case bytes.HasPrefix(file, []byte{0xfe, 0xff}):
		return encoding{binary.BigEndian}
	}
	return encoding{}
}

// next returns the first character of data and its size. Halves of a surrogate pair come one at a time.
func (e encoding) next(data []byte) (rune, int) {
	switch {
	case e.order == nil:
		return utf8.DecodeRune(data)
	case len(data) < 2:
		return utf8.RuneError, len(data)
	}
	return rune(e.order.Uint16(data)), 2
}

// lineLength measures the first line, with its ending.
func (e encoding) lineLength(data []byte) (length int) {
	if end := bytes.IndexByte(data, '\n'); e.order == nil && end >= 0 && bytes.IndexByte(data[:end], '\r') < 0 {
		return end + 1
	}
	for length < len(data) {
		r, size := e.next(data[length:])
		length += size
		if following, _ := e.next(data[length:]); r == '\n' || r == '\r' && following != '\n' {
			break
		}
	}
	return length
}

// setBoxes returns a line's own bytes, with some of its boxes ticked or not.
func (e encoding) setBoxes(line []byte, boxes []box, ticked bool) []byte {
	if len(boxes) == 0 {
		return line
	}
	var decoded []byte
	var offsets []int // Where in line each byte of decoded came from.
	for at := 0; at < len(line); {
		r, size := e.next(line[at:])
		for decoded = utf8.AppendRune(decoded, r); len(offsets) < len(decoded); {
			offsets = append(offsets, at)
		}
		at += size
	}
	offsets = append(offsets, len(line))
	var changes []replacement
	for _, b := range boxes {
		if change, found := b.change(string(decoded), ticked); found {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b replacement) int { return b.from - a.from })
	for _, c := range slices.Compact(changes) {
		line = slices.Concat(line[:offsets[c.from]], e.encode(c.with), line[offsets[c.to]:])
	}
	return line
}

// replacement is new text for the bytes from one offset to another.
type replacement struct {
	from, to int
	with     string
}

// change returns what ticks a box in its line, or takes the tick back.
func (b box) change(line string, ticked bool) (replacement, bool) {
	if w := b.word; w != nil {
		parts := strings.SplitAfterN(line, w.written, w.earlier+2)
		to := len(line) - len(parts[len(parts)-1])
		with := w.open
		if ticked {
			with = w.done
		}
		return replacement{to - len(w.written), to, with}, len(parts) == w.earlier+2
	}
	found := anyBox().FindAllStringIndex(line, -1)
	if len(found) == 0 {
		return replacement{}, false
	}
	span := found[0]
	if b.last {
		span = found[len(found)-1]
	}
	_, opener := utf8.DecodeRuneInString(line[span[0]:])
	_, closer := utf8.DecodeLastRuneInString(line[:span[1]])
	return replacement{span[0] + opener, span[1] - closer, map[bool]string{true: "x", false: " "}[ticked]}, true
}
