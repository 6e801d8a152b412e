package view

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

var input = bufio.NewReader(os.Stdin)

func ask(ctx context.Context, o Output, prompt string) (string, bool) {
	line, ok := AskWords(ctx, o, prompt)
	return strings.ToLower(line), ok
}

// AskWords returns the next line that the user types. It reports false at the end of input or of ctx.
func AskWords(ctx context.Context, o Output, prompt string) (string, bool) {
	_, _ = o.file.WriteString(o.paint(bold, prompt) + " ")
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := input.ReadString('\n'); err == nil {
			typed <- strings.TrimSpace(line)
		}
	}()
	select {
	case line, ok := <-typed:
		if ok {
			return line, true
		}
	case <-ctx.Done():
	}
	o.Line("")
	return "", false
}

// Confirm asks a question whose answer is yes unless the user says no.
func Confirm(ctx context.Context, o Output, question string) bool {
	for {
		switch answer, ok := ask(ctx, o, question+" [Y/n]"); {
		case !ok, answer == "n", answer == "no":
			return false
		case answer == "", answer == "y", answer == "yes":
			return true
		}
	}
}

// Pick has the user choose among labels, and returns the index of their choice.
func Pick(ctx context.Context, o Output, question string, labels []string) (int, error) {
	for i, label := range labels {
		o.Indented(fmt.Sprintf("%d. %s", i+1, label))
	}
	numbers := ""
	if len(labels) > 1 {
		numbers = fmt.Sprintf("1-%d, ", len(labels))
	}
	for {
		answer, ok := ask(ctx, o, fmt.Sprintf("%s [%sEnter for 1, q to quit]", question, numbers))
		if !ok || answer == "q" {
			return 0, errors.New("nothing was chosen, so nothing was started")
		}
		if n, err := strconv.Atoi(cmp.Or(answer, "1")); err == nil && n >= 1 && n <= len(labels) {
			return n - 1, nil
		}
	}
}
