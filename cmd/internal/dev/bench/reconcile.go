package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// The steps of the reconcile suite. Cold means an empty home, cache and project.
const (
	cold      = "cold"
	unchanged = "no change"
	planCheck = "plan --check"
)

// cell names one median.
type cell struct{ size, tool, step string }

// reconcileSuite times setting up three apps from one git repository on loopback HTTPS.
func reconcileSuite(s *session) {
	peers := choose(s.peers, []reconciler{dotagents, rulesync})
	for _, peer := range peers {
		s.check(s.rig.Require(peer.program))
	}
	results := map[cell]sample{}
	t := table{{"Workload (servers, skills, rules)", "Tool", "Run", "Seconds", "CPU seconds", "Peak MB"}}
	for _, z := range choose(s.sizes, sizes) {
		// The shapes suite has this workload at every size.
		if z.alone {
			continue
		}
		tools := append([]reconciler{loadout}, peers...)
		s.reconcile(z, tools, results)
		for _, tool := range tools {
			for _, step := range []string{cold, unchanged, planCheck} {
				if r, ok := results[cell{z.name, tool.program, step}]; ok {
					t.addSample(r, fmt.Sprintf("%s (%d, %d, %d)", z, z.servers, z.skills, z.rules), tool.program, step)
				}
			}
		}
	}
	fmt.Println("\n## Reconciling")
	t.print()
	printTargets(reconcileTargets(results))
	fmt.Println("\nEvery tool installed the servers and skills, and all but dotagents the rules. " +
		"With no change, loadout\n" +
		"made no request, and it then found edits that kept a file's size and modification time.")
}

// reconcile measures one size and adds its medians to results.
func (s *session) reconcile(z size, tools []reconciler, results map[cell]sample) {
	w, dir := generate(z), s.workDir(z.name)
	s.publishSkills(w.skills, dir, "skills.git")
	remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
	defer remote.Close()
	// latest holds each tool's last cold run, in which the runs with no change then take place.
	latest := map[string]rig.Sandbox{}

	log.Printf("reconcile %s: %s", z, cold)
	for i, result := range s.coldRuns(tools, w, dir, remote, []string{remote.URL + "/skills.git"}, latest) {
		results[cell{z.name, tools[i].program, cold}] = result
	}

	log.Printf("reconcile %s: %s", z, unchanged)
	var cells []cell
	var trials []func() sample
	again := func(tool reconciler, step string, commands ...[]string) {
		cells = append(cells, cell{z.name, tool.program, step})
		trials = append(trials, func() sample {
			if tool.program == loadout.program {
				return s.measureOffline(remote, latest[tool.program], commands...)
			}
			return s.measure(latest[tool.program], commands...)
		})
	}
	for _, tool := range tools {
		again(tool, unchanged, tool.install...)
	}
	again(loadout, planCheck, []string{"loadout", "plan", "--check"})
	for i, result := range s.interleave(trials) {
		results[cells[i]] = result
	}
	for _, tool := range tools {
		s.verifyInstalled(tool, w, latest[tool.program].Dir)
	}
	s.verifyDriftIsSeen(w, latest[loadout.program])

	if s.keep != "" {
		s.keepForProfiling(w, dir, latest[loadout.program])
	}
}

// coldRuns gives each tool's median, and leaves the sandbox of its last run in latest.
func (s *session) coldRuns(
	tools []reconciler, w workload, dir string, remote *gittest.Server, urls []string,
	latest map[string]rig.Sandbox,
) []sample {
	var trials []func() sample
	for _, tool := range tools {
		project := tool.declare(w, urls...)
		trials = append(trials, func() sample {
			box := s.sandbox(dir, remote.Env()...)
			s.check(project.Write(box.Dir))
			latest[tool.program] = box
			result := s.measure(box, tool.install...)
			s.verifyInstalled(tool, w, box.Dir)
			return result
		})
	}
	return s.interleave(trials)
}

func skillFiles(skills []skill) gittest.Files {
	files := gittest.Files{}
	for _, skill := range skills {
		for name, data := range skill.files {
			files["skills/"+skill.name+"/"+name] = gittest.File{Data: data, Exec: strings.HasPrefix(data, "#!")}
		}
	}
	return files
}

func (s *session) publishSkills(skills []skill, dir, name string) {
	s.publish(skillFiles(skills), dir, name)
}

func (s *session) publish(files gittest.Files, dir, name string) {
	repo := gittest.Init(s, filepath.Join(dir, name))
	repo.Commit(files)
	// A hosted repository is packed, so the server spends little on a clone.
	repo.Git("repack", "-a", "-d", "--quiet")
}

// keepForProfiling says how to repeat loadout's runs by hand. The git server ends with the session, so the project
// for cold runs reads the repository from disk.
func (s *session) keepForProfiling(w workload, dir string, applied rig.Sandbox) {
	fresh := filepath.Join(dir, "fresh")
	s.check(loadout.declare(w, "file://"+filepath.Join(dir, "skills.git")).Write(fresh))
	log.Printf("  no change: env -i PATH=\"$PATH\" HOME=%s loadout -C %s apply --yes", applied.Home, applied.Dir)
	log.Printf("  cold: copy %s and apply there with an empty HOME", fresh)
}

// peerTargets compares loadout with dotagents, wherever both were measured.
func peerTargets(results map[cell]sample) []target {
	var targets []target
	for _, step := range []string{cold, unchanged, planCheck} {
		peerStep, limit := unchanged, 0.025
		if step == cold {
			peerStep, limit = cold, 0.4
		}
		for _, z := range sizes {
			ours, theirs := results[cell{z.name, loadout.program, step}], results[cell{z.name, dotagents.program, peerStep}]
			if ours.Seconds > 0 && theirs.Seconds > 0 {
				name := fmt.Sprintf("%s, %s: time / dotagents", z, step)
				targets = append(targets, target{name, ours.Seconds / theirs.Seconds, limit})
			}
		}
	}
	return targets
}

// reconcileTargets leaves out a target whose figures were not all measured.
func reconcileTargets(results map[cell]sample) []target {
	targets := peerTargets(results)
	for _, step := range []string{cold, unchanged, planCheck} {
		if large, ok := results[cell{"large", loadout.program, step}]; ok {
			targets = append(targets, target{"large, " + step + ": peak MB", large.PeakMB, 100})
		}
	}
	return targets
}
