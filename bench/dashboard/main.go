// Command dashboard measures how soon an agent's output reaches those who watch a run, and how fast
// Chromium opens a long log and a long history.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/e2e/browser"
	"gatekeeper/internal/config"
	"gatekeeper/internal/store"
)

const (
	stamps        = 400
	stampInterval = 47 * time.Millisecond // In step with none of gatekeeper's own intervals.
	loads         = 7
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "stamp" {
		for range stamps {
			fmt.Printf("stamp=%d\n", time.Now().UnixMicro())
			time.Sleep(stampInterval)
		}
		return
	}
	if browser.Find() == "" {
		log.Fatal("this needs Chromium on the PATH")
	}
	r := rig.New()
	defer r.Close()
	tab, err := browser.Open(r.Dir, 1280)
	rig.Check(err)
	defer tab.Close()

	fmt.Println("| From the agent's line to | Median | P95 | Slowest |\n|---|---|---|---|")
	measureDelay(r, tab, 1, "", "")
	measureDelay(r, tab, 100, "The page's stream", "/live/runs/%s")
	measureDelay(r, tab, 100, "The API's stream", "/api/runs/%s/stream")
	fmt.Println("\n| Page | Median | Slowest |\n|---|---|---|")
	measureOpening(r, tab)
}

// site is a repository with a server in it.
type site struct {
	URL, Token, Link string
	command          func(argv ...string) *exec.Cmd
	server           *exec.Cmd
}

func newSite(r rig.Rig, tab *browser.Tab, files map[string]string) *site {
	files[config.ProjectFile] = "[agent]\nkind = 'command'\ncommand = ['sh', 'agent.sh']\n[[gate]]\nrun = 'true'\n"
	s := &site{command: r.Repo(files)}
	s.server = s.command(r.Program, "serve", "--listen", "127.0.0.1:0", "--json")
	out, err := s.server.StdoutPipe()
	rig.Check(err)
	rig.Check(s.server.Start())
	rig.Check(json.NewDecoder(out).Decode(s))
	rig.Check(tab.Visit(s.Link))
	return s
}

func (s *site) close() {
	rig.Check(s.server.Process.Signal(os.Interrupt))
	_ = s.server.Wait() // It exits as an interrupted command does.
}

func (s *site) latestRun(program string) (id string, found bool) {
	out, _ := s.command(program, "status", "--json").Output() // It fails until there is a run.
	var status struct{ ID string }
	found = json.Unmarshal(out, &status) == nil
	return status.ID, found
}

var stamp = regexp.MustCompile(`stamp=(\d+)`)

// watch returns the delay of each stamp on a stream, in milliseconds.
func (s *site) watch(path string, connected func()) (delays []float64) {
	request, err := http.NewRequest(http.MethodGet, s.URL+path, nil)
	rig.Check(err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := http.DefaultClient.Do(request)
	rig.Check(err)
	defer func() { _ = response.Body.Close() }()
	connected()
	lines := bufio.NewScanner(response.Body)
	for lines.Buffer(nil, 16<<20); len(delays) < stamps && lines.Scan(); {
		for _, match := range stamp.FindAllStringSubmatch(lines.Text(), -1) {
			sent, _ := strconv.ParseInt(match[1], 10, 64)
			delays = append(delays, float64(time.Now().UnixMicro()-sent)/1000)
		}
	}
	if len(delays) != stamps {
		log.Panicf("%s brought %d of %d lines", path, len(delays), stamps)
	}
	return delays
}

const observe = `window.delays = [], new MutationObserver(changes => {
	for (const node of changes.flatMap(change => [...change.addedNodes])) {
		const sent = /stamp=(\d+)/.exec(node.textContent);
		if (sent) requestAnimationFrame(() => delays.push(Date.now() - sent[1] / 1000));
	}
}).observe(document.querySelector(".log"), {childList: true}), true`

// measureDelay watches a terminal's run, which the server learns of only through the store. One
// watcher is Chromium, and the others read the stream at an address.
func measureDelay(r rig.Rig, tab *browser.Tab, watchers int, stream, address string) {
	self, err := os.Executable()
	rig.Check(err)
	s := newSite(r, tab, map[string]string{
		"plan.md":  "## Talk\n",
		"agent.sh": fmt.Sprintf("echo ready; until [ -e ~/go ]; do sleep 0.05; done; %q stamp; sleep 2; touch done", self),
	})
	defer s.close()
	run := s.command(r.Program, "run", "plan.md")
	rig.Check(run.Start())
	id, found := "", false
	for !found {
		id, found = s.latestRun(r.Program)
	}
	rig.Check(tab.Visit(s.URL + "/runs/" + id))
	rig.Check(tab.Until(`document.documentElement.dataset.live && ` + browser.Locate(".log", "ready")))
	rig.Check(tab.Until("(" + observe + ")"))

	var connecting, watching sync.WaitGroup
	delays := make([][]float64, watchers-1)
	for i := range delays {
		connecting.Add(1)
		watching.Go(func() { delays[i] = s.watch(fmt.Sprintf(address, id), connecting.Done) })
	}
	connecting.Wait()
	rig.Run(s.command("touch", "../go"))
	watching.Wait()
	rig.Check(run.Wait())
	inChromium, err := browser.Eval[[]float64](tab, "delays")
	if rig.Check(err); len(inChromium) != stamps {
		log.Panicf("Chromium showed %d of %d lines", len(inChromium), stamps)
	}

	row := func(name string, delays []float64) {
		if slices.Sort(delays); len(delays) > 0 {
			fmt.Printf("| %s, with %d watching | %.0f ms | %.0f ms | %.0f ms |\n",
				name, watchers, delays[len(delays)/2], delays[len(delays)*95/100], delays[len(delays)-1])
		}
	}
	if !strings.HasPrefix(address, "/api/") {
		row("The page in Chromium", inChromium)
	}
	row(stream, slices.Concat(delays...))
}

func measureOpening(r rig.Rig, tab *browser.Tab) {
	const steps, linesEach, runs = 25, 4000, 1000
	var long strings.Builder
	for i := range steps {
		fmt.Fprintf(&long, "## Part %d\n", i+1)
	}
	s := newSite(r, tab, map[string]string{
		"short.md": "## One\n## Two\n## Three\n## Four\n## Five\n",
		"long.md":  long.String(),
		"agent.sh": fmt.Sprintf("grep -q Part && seq -f 'line %%g of what an agent says as it works, about as long as one usually is' %d; echo $$ >> work", linesEach),
	})
	defer s.close()
	open := func(name, path, selector, text string) {
		var times []time.Duration
		for range loads {
			rig.Check(tab.Visit(s.URL + "/healthz"))
			began := time.Now()
			rig.Check(tab.Visit(s.URL + path))
			rig.Check(tab.Until(`document.documentElement.dataset.live && ` + browser.Locate(selector, text)))
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		fmt.Printf("| %s | %d ms | %d ms |\n", name, times[loads/2].Milliseconds(), times[loads-1].Milliseconds())
	}

	rig.Run(s.command(r.Program, "run", "short.md"))
	short, _ := s.latestRun(r.Program)
	open("A history of one run (the baseline)", "/runs", ".run", short)

	rig.Run(s.command(r.Program, "run", "long.md"))
	id, _ := s.latestRun(r.Program)
	if said := strings.Count(rig.Run(s.command(r.Program, "log", "--json")), `"agent_text"`); said != steps*linesEach {
		log.Panicf("the run has %d lines", said)
	}
	open("A run with 100,000 log lines", "/runs/"+id, "#result", "Plan complete")
	open("Its full log", "/runs/"+id+"/log", ".log", "Run completed")
	open("The middle of that log", "/runs/"+id+"/log?before=50000", ".log", "an agent says")
	open("One of its steps", "/runs/"+id+"/steps/13", ".log", fmt.Sprint("line ", linesEach))

	copyRun(filepath.Join(filepath.Dir(s.server.Dir), "home"), short, runs-2)
	open("A history of 1,000 runs", "/runs", ".run", "copy")
	open("Its last page", "/runs?page=34", ".run", short)
}

// copyRun saves a real run's records again under new ids, which takes seconds where running it takes minutes.
func copyRun(home, id string, copies int) {
	ctx := context.Background()
	db, err := store.Open(ctx, config.HomeAt(home).StoreFile())
	rig.Check(err)
	run, err := db.Run(ctx, id)
	rig.Check(err)
	steps, err := db.Steps(ctx, id)
	rig.Check(err)
	for i := range copies {
		run.ID, run.Revision, run.UpdatedAt = fmt.Sprintf("copy%04d", i), 0, time.Now()
		rig.Check(db.Save(ctx, run, store.Change{Steps: steps}))
	}
	rig.Check(db.Close())
}
