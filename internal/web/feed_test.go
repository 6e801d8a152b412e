package web

import (
	"context"
	"testing"
)

func TestWatchersShareAProducerThatNoneOfThemHoldsUp(t *testing.T) {
	var all feeds[int]
	start, published, stopped := make(chan bool), make(chan bool), make(chan bool)
	produce := func(ctx context.Context, publish func(int)) {
		<-start
		for i := range 1000 {
			publish(i)
		}
		close(published) // A second producer would panic here.
		<-ctx.Done()
		close(stopped)
	}
	ctx, leave := context.WithCancel(t.Context())
	idle := all.watch(ctx, "key", produce)
	close(start)
	<-published
	if late := all.watch(ctx, "key", produce); <-idle != 999 || <-late != 999 {
		t.Error("a watcher did not get the latest value")
	}
	leave()
	<-stopped
}

func TestALogIsExtendedOnlyWhereItJoinsUp(t *testing.T) {
	lines := func(id string, first, last int) *frame {
		f := &frame{logID: id, earlier: "^"}
		for seq := first; seq <= last; seq++ {
			f.lines = append(f.lines, line{seq, string(rune('0' + seq))})
		}
		return f
	}
	for _, c := range []struct {
		now        *frame
		swap, text string
	}{
		{lines("a", 1, 3), "", ""},
		{lines("a", 2, 5), "beforeend", "45"},
		{lines("a", 4, 5), "beforeend", "45"},
		{lines("a", 5, 6), "innerHTML", "^56"},
		{lines("a", 1, 2), "innerHTML", "^12"},
		{lines("b", 4, 5), "innerHTML", "^45"},
	} {
		want := ""
		if c.swap != "" {
			want = `<hx-partial hx-target="#` + c.now.logID + `" hx-swap="` + c.swap + `">` + c.text + "</hx-partial>"
		}
		if got := c.now.logSince(lines("a", 1, 3)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
