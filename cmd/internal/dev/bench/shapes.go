package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

var scales = map[string]int{"small": 1, "large": 10, "huge": 100}

// step is one command in a project's life, with text that it must print.
type step struct {
	name    string
	command string
	prints  string
}

const (
	listPage = "dashboard list"
	// echoProgram is this program, on the sandboxes' PATH.
	echoProgram = "echo-server"
)

// life is the commands from a project's first apply to its last. The steps depend on each other.
var life = []step{
	{cold, "apply --yes", "Applied"},
	{unchanged, "apply --yes", "No changes"},
	{planCheck, "plan --check", "No changes"},
	{"plan --out", "plan --out ../saved.plan", "No changes"},
	{"status", "status", "skill.skill-0000"},
	{listPage, "", ""},
	{"show", "show skill.skill-0000", "skills/skill-0000"},
	{"validate", "validate", ""},
	{"fmt", "fmt", ""},
	{"audit", "audit --json", "findings"},
	{"outdated", "outdated --json", "current"},
	{"search", "search memory --offline", "memory"},
	{"pack", "pack .claude/skills --max-mb 1000 --out ../skills.zip", "skills.zip"},
	{"add", `add {"mcpServers":{"added":{"command":"` + echoProgram + `","args":["` + echoArg + `"]}}}`, "server.added"},
	{"apply one change", "apply --yes", "server.added"},
	{"tools", "tools added", "echo"},
	{"call", `call added echo {"text":"heard"}`, "heard"},
	{"disable", "disable server.added", "server.added"},
	{"enable", "enable server.added", "server.added"},
	{"remove", "remove server.added", "server.added"},
	{"history", "history", "apply"},
	{"rollback", "rollback --yes", "server.added"},
	{"update", "update", "skill.skill-0000"},
	{"apply the update", "apply --yes", "skill.skill-0000"},
	{"destroy", "destroy --yes", "skill.skill-0000"},
	{"import", "import --yes", ""},
}

// shapesSuite times every command that reads a manifest, on each shape at three sizes.
func shapesSuite(s *session) {
	peers := choose(s.peers, []reconciler{dotagents})
	for _, peer := range peers {
		s.check(s.rig.Require(peer.program))
	}
	self, err := os.Executable()
	s.check(err)
	s.check(os.Symlink(self, filepath.Join(s.rig.Scratch, "bin", echoProgram)))
	for _, z := range choose(s.shapes, shapes) {
		log.Printf("shapes: %s", z)
		results := s.liveThrough(z, peers)
		t := table{{"Command", "Small, s", "Large, s", "Huge, s", "Large, MB", "Huge / large: time", "CPU", "Memory"}}
		var targets []target
		for _, st := range life {
			of := func(size string) sample { return results[cell{size, loadout.program, st.name}] }
			large, huge := of("large"), of("huge")
			t.add(st.name, figure(of("small").Seconds), figure(large.Seconds), figure(huge.Seconds), figure(large.PeakMB),
				figure(huge.Seconds/large.Seconds), figure(huge.CPU/large.CPU), figure(huge.PeakMB/large.PeakMB))
			if growth := max(huge.Seconds/large.Seconds, huge.PeakMB/max(large.PeakMB, 1)); large.Seconds > 0 && growth > 0 {
				targets = worst(targets, target{"steepest growth, huge / large: " + st.name, growth, 15})
			}
		}
		fmt.Printf("\n## Shape: %s\n\nLarge is %s.\n", z, z.large)
		t.print()
		printTargets(append(targets, peerTargets(results)...))
	}
}

// figure leaves out what was not measured.
func figure(value float64) string {
	if !(value > 0 && value < 1e9) {
		return ""
	}
	return fmt.Sprintf("%.3g", value)
}

// worst keeps the one target with the highest figure.
func worst(kept []target, next target) []target {
	if len(kept) > 0 && kept[0].value >= next.value {
		return kept
	}
	return []target{next}
}

// liveThrough gives the medians of one shape. Its sizes take turns as the tools
// do, so that a slow spell of the machine does not pass for growth.
func (s *session) liveThrough(z shape, peers []reconciler) map[cell]sample {
	var cells []cell
	var trials []func() map[string]sample
	for _, size := range choose(s.sizes, sizes) {
		dir := s.workDir(z.name + "-" + size.name)
		remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
		in := z.build(s, dir, remote.URL, scales[size.name])
		tools := []reconciler{loadout}
		if in.declared == nil && !size.alone {
			tools = append(tools, peers...)
		}
		for _, tool := range tools {
			cells = append(cells, cell{size: size.name, tool: tool.program})
			trials = append(trials, func() map[string]sample { return s.trial(tool, s.sandbox(dir, remote.Env()...), in, dir) })
		}
	}
	results := map[cell]sample{}
	for i, runs := range rounds(s.runs, trials) {
		for name := range runs[0] {
			var all []sample
			for _, run := range runs {
				all = append(all, run[name])
			}
			results[cell{cells[i].size, cells[i].tool, name}] = medianSample(all)
		}
	}
	return results
}

func (s *session) trial(tool reconciler, box rig.Sandbox, in input, dir string) map[string]sample {
	for _, files := range in.project(tool) {
		s.check(files.Write(box.Dir))
	}
	if tool.program == loadout.program {
		return s.live(box, in, dir)
	}
	samples := map[string]sample{cold: s.measure(box, tool.install...), unchanged: s.measure(box, tool.install...)}
	s.verifyInstalled(tool, in.installs, box.Dir)
	return samples
}

func (s *session) live(box rig.Sandbox, in input, dir string) map[string]sample {
	samples := map[string]sample{}
	for _, st := range life {
		switch st.name {
		case "plan --out":
			s.verifyShape(box, in)
		case listPage:
			page, stop := s.openDashboard(box)
			samples[st.name], _ = page()
			stop()
			continue
		case "update":
			defer s.publishUpdate(dir)()
		}
		result, out := s.measureAny(box, append([]string{"loadout"}, strings.Fields(st.command)...))
		// audit exits 1 where it finds something, as it does in someone else's entries.
		samples[st.name] = result
		if out.Code != 0 && st.name != "audit" || !strings.Contains(out.Stderr, st.prints) {
			s.Fatalf("loadout %s exits %d, or does not print %q:\n%s", st.command, out.Code, st.prints, out)
		}
	}
	return samples
}

// verifyShape also has git track the project, as its team would next.
func (s *session) verifyShape(box rig.Sandbox, in input) {
	s.verifyInstalled(loadout, in.installs, box.Dir)
	for name, text := range in.proof {
		if !strings.Contains(s.read(filepath.Join(box.Dir, name)), text) {
			s.Fatalf("%s does not hold %q", name, text)
		}
	}
	s.check(os.WriteFile(filepath.Join(box.Dir, ".gitignore"), []byte("**/.claude/skills/\n**/.agents/skills/\n"), 0o644))
	s.run(box, "git", "add", "--all")
}

// publishUpdate changes the first skill in its repository, until undo is called.
func (s *session) publishUpdate(dir string) (undo func()) {
	name := "skills.git"
	if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
		name = "skills-00.git"
	}
	repo := gittest.Init(s, filepath.Join(dir, name))
	tip := repo.Git("rev-parse", "main")
	repo.Pipe([]byte("commit refs/heads/main\ncommitter Test <test@example.com> 1700000001 +0000\ndata 0\nfrom "+tip+
		"\nM 100644 inline skills/skill-0000/NEWS.md\ndata 5\nNews\n"), "fast-import", "--quiet")
	return func() { repo.Git("update-ref", "refs/heads/main", tip) }
}
