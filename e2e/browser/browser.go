// Package browser drives a real Chromium, for the dashboard's tests and its benchmark.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"gatekeeper/e2e/poll"
)

// patience bounds each action, so that a hang fails instead of stalling.
const patience = 90 * time.Second

// Find returns the path of Chromium or Chrome, or "" if neither is on the PATH. It prefers the headless
// shell, which has the same engine, and spends no time on drawing a browser's own windows.
func Find() string {
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Tab is the one tab of a browser with a new profile.
type Tab struct {
	ctx  context.Context
	stop func()
}

// Open starts a browser with the given width. One narrower than a tablet acts as a phone.
func Open(home string, width int) (*Tab, error) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Find()), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH="+os.Getenv("PATH")),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		// A spinner would have the page drawn sixty times a second, with no graphics card.
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(allocator)
	t := &Tab{ctx: ctx, stop: func() { stopBrowser(); stopAllocator() }}
	viewport := chromedp.EmulateViewport(int64(width), 800)
	if width < 768 {
		viewport = chromedp.EmulateViewport(int64(width), 844, chromedp.EmulateMobile, chromedp.EmulateTouch)
	}
	if err := chromedp.Do(ctx, viewport); err != nil {
		t.Close()
		return nil, fmt.Errorf("start Chromium: %w", err)
	}
	return t, nil
}

// Close ends the browser.
func (t *Tab) Close() {
	_ = chromedp.Cancel(t.ctx) // If it will not close, it is killed next.
	t.stop()
}

func run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (t *Tab) do(action chromedp.Action[chromedp.Void]) error {
	_, err := run(t, action)
	return err
}

// Visit loads an address.
func (t *Tab) Visit(address string) error { return t.do(chromedp.Navigate(address)) }

// Reload loads the page again, as a person would who waves away its warning.
func (t *Tab) Reload() error {
	reloading, done := context.WithCancel(t.ctx)
	defer done()
	go func() {
		for ; reloading.Err() == nil; time.Sleep(50 * time.Millisecond) {
			// It fails while there is no warning.
			_, _ = chromedp.Call(reloading, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	}()
	if err := t.Until(`(window.stale = true, setTimeout(() => location.reload()), true)`); err != nil {
		return err
	}
	return t.Until(`!window.stale && document.readyState === "complete"`)
}

// Eval returns the value of a script, once any promise that it makes has settled.
func Eval[T any](t *Tab, script string) (T, error) {
	return run(t, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// Until waits for an expression to be true, through any change of page.
func (t *Tab) Until(expression string) error {
	var last error
	for began := time.Now(); time.Since(began) < patience; poll.Rest(began) {
		var holds bool
		if holds, last = Eval[bool](t, "Boolean("+expression+")"); holds {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("gave up waiting for %s", expression), last)
}

// Locate is an expression for the first visible element that a selector matches and that has some text.
func Locate(selector, text string) string {
	arguments, _ := json.Marshal([]string{selector, text})
	return `(([selector, text]) => [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && e.innerText.includes(text)))(` + string(arguments) + `)`
}

// Focus waits for an element on a page that has loaded, and moves the keyboard to it.
func (t *Tab) Focus(selector, text string) error {
	return t.Until(`document.readyState === "complete" && (e => { e?.focus(); return e && document.activeElement === e })(` + Locate(selector, text) + `)`)
}

// noteLeaving keeps the dialogs' forms that have been sent, and whose answer may yet lead to another page.
// The old page is updated meanwhile, and a click on it would be lost.
const noteLeaving = `if (!window.leaving) {
	window.leaving = new Set();
	document.addEventListener("htmx:before:request", ({detail: {ctx}}) => {
		if (ctx.sourceElement.closest("dialog")) leaving.add(ctx);
	});
	document.addEventListener("htmx:finally:request", ({detail: {ctx}}) => {
		if (!ctx.hx?.redirect) leaving.delete(ctx);
	});
}`

// Click waits for an element that nothing covers, and presses the mouse on it. The page may move
// the element meanwhile, so a click that would land elsewhere is stopped, and made again.
func (t *Tab) Click(selector, text string) error {
	aim := `document.readyState === "complete" && !window.leaving?.size && (e => {
		if (!e) return false;
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		window.aim = {x: box.left + box.width / 2, y: box.top + box.height / 2, missed: true};
		if (!e.contains(document.elementFromPoint(aim.x, aim.y))) return false;
		window.onclick ??= (addEventListener("click", event => {
			if (!event.isTrusted || !window.aim?.element || event.detail === 0) return;
			aim.missed = !aim.element.contains(event.target);
			aim.element = null;
			if (aim.missed) { event.preventDefault(); event.stopPropagation(); }
		}, true), () => {});
		` + noteLeaving + `
		return aim.element = e;
	})(` + Locate(selector, text) + `)`
	for range 20 {
		if err := t.Until(aim); err != nil {
			return err
		}
		at, err := Eval[[2]float64](t, "[aim.x, aim.y]")
		if err != nil {
			continue // Another page has taken this one's place.
		}
		err = t.do(chromedp.MouseClickXY(at[0], at[1]))
		// With the page gone, the click has led somewhere.
		if missed, _ := Eval[bool](t, "Boolean(window.aim?.missed)"); err != nil || !missed {
			return err
		}
	}
	return fmt.Errorf("%s with %q never kept still to be clicked", selector, text)
}

// DoubleClick presses the mouse a second time where the last Click was, as the second half of a double click.
func (t *Tab) DoubleClick() error {
	at, err := Eval[[2]float64](t, "[aim.x, aim.y]")
	if err != nil {
		return err
	}
	return t.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

// Wheel turns the wheel over an element, down by some pixels.
func (t *Tab) Wheel(selector string, pixels float64) error {
	at, err := Eval[[2]float64](t, `(e => { e.scrollIntoView({block: "center"}); const box = e.getBoundingClientRect();
		return [box.left + box.width / 2, box.top + box.height / 2] })(`+Locate(selector, "")+`)`)
	if err != nil {
		return err
	}
	// The browser wants both deltas, and one of zero would be left out.
	turn := input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventTypeMouseWheel, X: at[0], Y: at[1], DeltaX: 0.01, DeltaY: pixels,
	}
	_, err = chromedp.Call(t.ctx, input.DispatchMouseEvent, turn)
	return err
}

// Zone puts the browser into a time zone, such as Asia/Tokyo.
func (t *Tab) Zone(name string) error {
	_, err := chromedp.Call(t.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
	return err
}

// Press sends keys to whatever has the focus.
func (t *Tab) Press(keys string) error { return t.do(chromedp.KeyEvent(keys)) }

// Scheme makes the system's colour scheme "light" or "dark".
func (t *Tab) Scheme(name string) error {
	_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: name}, {Name: "prefers-reduced-motion", Value: "reduce"},
		},
	})
	return err
}

// Screenshot returns what is in view, as a PNG.
func (t *Tab) Screenshot() ([]byte, error) { return run(t, chromedp.CaptureScreenshot()) }
