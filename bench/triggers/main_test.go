package main

import "testing"

func TestTriggersKeepTheirAccuracy(t *testing.T) {
	all := histories()
	if s := measure(all, triggers); len(all) < 50 || s.precision < 0.8 || s.recall < 0.8 {
		t.Errorf("on %d histories: %+v", len(all), s)
	}
}
