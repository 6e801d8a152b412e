package e2e

import (
	"math/rand/v2"
	"testing"

	"gatekeeper/e2e/crash"
)

func TestRunSurvivesRandomKills(t *testing.T) {
	need(t, "git", "ps")
	t.Parallel()
	const seed, wantKills = 1, 60
	trial := func() crash.Trial {
		dir := t.TempDir()
		env, err := isolatedEnv(dir)
		if err != nil {
			t.Fatal(err)
		}
		return crash.Trial{Program: "gatekeeper", Dir: dir, Env: env}
	}
	whole, err := trial().Time()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for total := 0; total < wantKills; {
		next := trial()
		next.WithUser = total >= wantKills/2
		kills, err := next.Run(random, whole/3)
		if err != nil {
			t.Fatalf("after %d kills: %v", total+kills, err)
		}
		total += kills
	}
}
