package main

import (
	"fmt"
	"log"
	"slices"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// rewritten is the usual case on a machine in use: Claude Code saves ~/.claude.json at every start.
const rewritten = "no change, ~/.claude.json rewritten"

var (
	applyUser = []string{"loadout", "apply", "--user", "--yes"}
	checkUser = []string{"loadout", "plan", "--user", "--check"}
)

// scopesSuite times a user manifest that reaches into many repositories, beside a large ~/.claude.json.
func scopesSuite(s *session) {
	homes := choose(s.sizes, homeSizes)
	if len(homes) == 0 {
		return
	}
	w, dir := generate(sizes[0]), s.workDir("scopes")
	s.publishSkills(w.skills, dir, "skills.git")
	remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
	defer remote.Close()
	repository := s.templateRepository(dir)

	results, latest := map[cell]sample{}, map[homeSize]rig.Sandbox{}
	var cells []cell
	var trials []func() sample
	add := func(c cell, trial func() sample) { cells, trials = append(cells, c), append(trials, trial) }
	measure := func(step string) {
		log.Printf("scopes: %s", step)
		for i, result := range s.interleave(trials) {
			results[cells[i]] = result
		}
		cells, trials = nil, nil
	}

	for _, z := range homes {
		add(cell{z.name, loadout.program, cold}, func() sample {
			latest[z] = s.sandbox(dir, remote.Env()...)
			s.furnishHome(latest[z].Home, z, w, remote.URL+"/skills.git", repository)
			return s.measure(latest[z], applyUser)
		})
	}
	measure(cold)

	for _, z := range homes {
		add(cell{z.name, loadout.program, unchanged}, func() sample { return s.measureOffline(remote, latest[z], applyUser) })
		add(cell{z.name, loadout.program, planCheck}, func() sample { return s.measureOffline(remote, latest[z], checkUser) })
	}
	yardstick := cell{"large", dotagents.program, unchanged}
	if len(choose(s.peers, []reconciler{dotagents})) > 0 {
		add(yardstick, s.settledDotagents())
	}
	measure(unchanged)

	for _, z := range homes {
		add(cell{z.name, loadout.program, rewritten}, func() sample {
			s.countStartup(latest[z].Home)
			return s.measureOffline(remote, latest[z], applyUser)
		})
	}
	measure(rewritten)

	steps := []string{cold, unchanged, planCheck, rewritten}
	t := table{{"Home (workspaces, ~/.claude.json)", "Tool", "Run", "Seconds", "CPU seconds", "Peak MB"}}
	theirs, compared := results[yardstick]
	var targets []target
	for _, z := range homes {
		s.verifyScopes(latest[z], z, w)
		for _, step := range steps {
			ours := results[cell{z.name, loadout.program, step}]
			t.addSample(ours, fmt.Sprintf("%s (%d, %d MB)", z, z.workspaces, z.stateMB), loadout.program, step)
			if compared && step != cold {
				name := fmt.Sprintf("%s, %s: time / dotagents", z, step)
				targets = append(targets, target{name, ours.Seconds / theirs.Seconds, 0.05})
			}
			if z.name == "large" {
				targets = append(targets, target{"large, " + step + ": peak MB", ours.PeakMB, 100})
			}
		}
		if s.keep != "" {
			log.Printf("  %s: env -i PATH=\"$PATH\" HOME=%s loadout apply --user --yes", z, latest[z].Home)
		}
	}
	if compared {
		t.addSample(theirs, "the large project of the reconcile suite", dotagents.program, unchanged)
	}
	fmt.Println("\n## Scopes")
	t.print()
	printTargets(slices.Concat(targets, growthTargets(results, 10, steps...)))
	fmt.Println("\nEach workspace got its own servers and switches, and ~/.claude.json kept its history. " +
		"With no change, loadout\n" +
		"made no request, and it then found an edit to a workspace's server in that file.")
}

// measureOffline stops the session if the command reaches the git server.
func (s *session) measureOffline(remote *gittest.Server, box rig.Sandbox, commands ...[]string) sample {
	before := remote.Requests()
	result := s.measure(box, commands...)
	if made := remote.Requests() - before; made > 0 {
		s.Fatalf("%v made %d requests to the git server though nothing had changed", commands, made)
	}
	return result
}

// settledDotagents installs the large project, and returns a trial that installs it again.
func (s *session) settledDotagents() func() sample {
	s.check(s.rig.Require(dotagents.program))
	w, dir := generate(sizes[1]), s.workDir("scopes-peer")
	s.publishSkills(w.skills, dir, "skills.git")
	remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
	box := s.sandbox(dir, remote.Env()...)
	s.check(dotagents.declare(w, remote.URL+"/skills.git").Write(box.Dir))
	s.measure(box, dotagents.install...)
	s.verifyInstalled(dotagents, w, box.Dir)
	return func() sample { return s.measure(box, dotagents.install...) }
}
