// Command crash kills runs at random instants, and checks every plan that it lets finish.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/e2e/crash"
)

func main() {
	want := flag.Int("kills", 10000, "how many kills to make, at least")
	seed := flag.Uint64("seed", 1, "the seed for their instants")
	flag.Parse()
	r := rig.New()
	trial := func() crash.Trial {
		dir, env := r.Place()
		return crash.Trial{Program: r.Program, Dir: dir, Env: env}
	}
	whole, err := trial().Time()
	rig.Check(err)

	random := rand.New(rand.NewPCG(*seed, 0))
	kills, besideUser, plans, failures := 0, 0, 0, 0
	for ; kills < *want; plans++ {
		t := trial()
		t.WithUser = 2*besideUser < kills
		n, err := t.Run(random, whole/6)
		if t.WithUser {
			besideUser += n
		}
		if kills += n; err != nil {
			failures++
			log.Printf("in %s: %v", t.Dir, err)
		} else {
			rig.Check(os.RemoveAll(t.Dir))
		}
		if plans%25 == 0 {
			log.Printf("%d kills so far, %d beside a user: %d plans went wrong", kills, besideUser, failures)
		}
	}
	fmt.Printf("%d kills, %d of them beside a user, in %d plans (one takes %s undisturbed): %d plans went wrong\n",
		kills, besideUser, plans, whole.Round(time.Millisecond), failures)
	if failures > 0 {
		log.Fatalf("their folders are kept in %s", r.Dir)
	}
	r.Close()
}
