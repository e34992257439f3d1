package main

import (
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

const (
	spreadSkills       = 500
	spreadRepositories = 20
)

// updatesSuite times a cold apply from many repositories, and then a check of all their pins.
func updatesSuite(s *session) {
	tools := append([]reconciler{loadout}, choose(s.peers, []reconciler{dotagents})...)
	for _, peer := range tools[1:] {
		s.check(s.rig.Require(peer.program))
	}
	w, dir := generate(size{skills: spreadSkills}), s.workDir("updates")
	remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
	defer remote.Close()
	urls := s.spreadSkills(w.skills, spreadSkills/spreadRepositories, dir, remote.URL)

	log.Printf("updates: %s", cold)
	latest := map[string]rig.Sandbox{}
	colds := s.coldRuns(tools, w, dir, remote, urls, latest)

	log.Print("updates: outdated")
	box := latest[loadout.program]
	var listings [][]string
	for _, url := range urls {
		listings = append(listings, []string{"git", "ls-remote", url})
	}
	checks := s.interleave([]func() sample{
		func() sample {
			requests, listed := remote.Requests(), remote.Listings()
			result := s.measure(box, []string{"loadout", "outdated", "--check"})
			requests, listed = remote.Requests()-requests, remote.Listings()-listed
			if requests != len(urls) || listed != len(urls) {
				s.Fatalf("outdated made %d requests and %d listings for %d repositories", requests, listed, len(urls))
			}
			return result
		},
		func() sample { return s.measure(box, listings...) },
	})
	s.verifyOutdated(box, nil)
	// One changed skill in a repository of 25 is one update.
	changed := slices.Clone(w.skills[:spreadSkills/spreadRepositories])
	changed[0].files = rig.Files{"SKILL.md": changed[0].files["SKILL.md"] + "More.\n"}
	s.publishSkills(changed, dir, "skills-00.git")
	s.verifyOutdated(box, []string{"skill." + changed[0].name})

	t := table{{"Job", "Tool", "Seconds", "CPU seconds", "Peak MB"}}
	t.addSample(checks[0], "check every pin", "loadout outdated")
	t.addSample(checks[1], "check every pin", "git ls-remote on each in turn")
	targets := []target{{"outdated: time / git ls-remote", checks[0].Seconds / checks[1].Seconds, 0.5}}
	for i, tool := range tools {
		t.addSample(colds[i], cold, tool.program)
		if i > 0 {
			targets = append(targets, target{"cold: time / " + tool.program, colds[0].Seconds / colds[i].Seconds, 0.5})
		}
	}
	fmt.Printf("\n## Updates: %d skills in %d repositories\n", spreadSkills, spreadRepositories)
	t.print()
	printTargets(targets)
	fmt.Println("\nEach outdated made one listing for each repository and no other request. " +
		"It then found the one skill that changed.")
}

// verifyOutdated stops the session unless exactly these skills are newer, and all others current.
func (s *session) verifyOutdated(box rig.Sandbox, newer []string) {
	out, err := box.Run("loadout", "outdated", "--json")
	s.check(err)
	var report struct {
		Items []struct{ Address, State string }
	}
	s.check(json.NewDecoder(strings.NewReader(out.Stdout)).Decode(&report))
	if len(report.Items) != spreadSkills {
		s.Fatalf("outdated reports %d of %d skills", len(report.Items), spreadSkills)
	}
	for _, item := range report.Items {
		want := "current"
		if slices.Contains(newer, item.Address) {
			want = "newer"
		}
		if item.State != want {
			s.Fatalf("outdated calls %s %s, and it is %s", item.Address, item.State, want)
		}
	}
}
