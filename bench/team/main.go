// Command team measures workers that share a PostgreSQL database: under kills, for throughput, and
// for how soon they act on a request or a death.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/e2e/postgres"
	"gatekeeper/internal/record"
)

func main() {
	runs := flag.Int("runs", 200, "runs to finish while workers are killed")
	seed := flag.Uint64("seed", 1, "seed of the kills")
	only := flag.String("only", "kills,throughput,delays", "the parts to measure")
	flag.Parse()
	r := rig.New()
	defer r.Close()
	server, err := postgres.Start()
	rig.Check(err)
	b := bench{r, server}
	sound := true
	for part := range strings.SplitSeq(*only, ",") {
		switch part {
		case "kills":
			sound = b.kills(*runs, rand.New(rand.NewPCG(*seed, 0)))
		case "throughput":
			b.throughput()
		case "delays":
			b.delays()
		}
	}
	if rig.Check(server.Close()); !sound {
		log.Panic("some steps were not committed exactly once")
	}
}

const workers = 4

func (b bench) kills(runs int, random *rand.Rand) (sound bool) {
	t := b.team("sleep 0.2", 20)
	defer t.stop()
	for i := range runs {
		t.submit(i)
	}
	const lease = "--lease=5s"
	for i := range workers {
		t.start(fmt.Sprint("worker-", i), lease)
	}
	began, kills := time.Now(), 0
	for ; t.queued() > 0; kills++ {
		time.Sleep(2*time.Second + time.Duration(random.Int64N(int64(2*time.Second))))
		name := t.kill(random.IntN(workers), syscall.SIGKILL)
		if random.IntN(2) == 0 {
			name = fmt.Sprint("replacement-", kills)
		}
		t.start(name, lease)
	}
	took, once, moves := time.Since(began), 0, 0
	for _, status := range t.runs() {
		once += t.committedOnce(status)
		moves += strings.Count(t.gatekeeper("log", status.ID), "The run has moved from")
	}
	fmt.Printf("| Runs | Kills | Moves to another worker | Steps committed exactly once | Time |\n|---|---|---|---|---|\n| %d | %d | %d | %d of %d | %.0f s |\n\n",
		runs, kills, moves, once, runs*steps, took.Seconds())
	return once == runs*steps
}

func (b bench) throughput() {
	const runs = 2 * workers
	fmt.Printf("| Workers | Time for %d runs | Steps a minute | Against one |\n|---|---|---|---|\n", runs)
	var alone time.Duration
	for _, n := range []int{1, workers} {
		t := b.team("sleep 5", workers)
		for i := range n {
			t.start(fmt.Sprint("worker-", i))
		}
		t.until(func() bool { return len(t.queue().Workers) == n })
		began := time.Now()
		for i := range runs {
			t.submit(i)
		}
		t.until(func() bool { return t.queued() == 0 })
		took := time.Since(began)
		for _, status := range t.runs() {
			if t.committedOnce(status) != steps {
				log.Panicf("run %s is %s", status.ID, status.State)
			}
		}
		if t.stop(); n == 1 {
			alone = took
		}
		fmt.Printf("| %d | %.1f s | %.1f | %.2f |\n",
			n, took.Seconds(), runs*steps/took.Minutes(), alone.Seconds()/took.Seconds())
	}
	fmt.Println()
}

// delays times whole commands, each of which returns once the worker has acted.
func (b bench) delays() {
	const rounds = 10
	t := b.team(`touch "$HOME/working"; while [ -e "$HOME/hold" ]; do sleep 0.05; done`, 1)
	defer t.stop()
	t.start("first")
	times := map[string][]time.Duration{}
	timed := func(name string, args ...string) {
		began := time.Now()
		t.gatekeeper(args...)
		times[name] = append(times[name], time.Since(began))
	}
	for range rounds {
		t.hold()
		id := t.submit(0, "--approve")
		t.awaitAgent()
		timed("`queue`, which asks no worker (the baseline)", "queue")
		timed("`pause`, until the agent has ended", "pause", id)
		timed("`note` to a paused run", "note", "Carry on", "--run", id)
		t.release()
		t.gatekeeper("resume", id)
		t.until(func() bool { return t.status(id).Cause == record.CauseApproval })
		timed("`approve`, until the commit is pushed", "approve", "--run", id)
		t.hold()
		t.gatekeeper("resume", id)
		t.awaitAgent()
		timed("`cancel`, until the agent has ended", "cancel", id)
	}
	t.hold()
	t.submit(0)
	t.awaitAgent()
	for i := range 3 {
		t.start(fmt.Sprint("next-", i))
		t.kill(0, syscall.SIGKILL)
		began := time.Now()
		t.hold()
		t.awaitAgent()
		const name = "A worker's death, until another's agent is working"
		times[name] = append(times[name], time.Since(began))
	}
	fmt.Println("| What | Median | Slowest |\n|---|---|---|")
	var rows []string
	for name, all := range times {
		slices.Sort(all)
		rows = append(rows, fmt.Sprintf("| %s | %.2f s | %.2f s |", name, all[len(all)/2].Seconds(), all[len(all)-1].Seconds()))
	}
	slices.Sort(rows)
	fmt.Println(strings.Join(rows, "\n"))
}
