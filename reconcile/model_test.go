package reconcile_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/spec"
)

// model drives a project at random, and keeps the files as they would be had
// loadout never run.
type model struct {
	project
	random *rand.Rand
	theirs tree
	// mark is the word that each of the user's files holds at present.
	mark int
	log  []string
}

func TestRandomUseLosesNothingAndConverges(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{random: rand.New(rand.NewPCG(seed, 1)), theirs: tree{
				".mcp.json":                    "\ufeff{\r\n\t// mark0\r\n\t\"mcpServers\": {\r\n\t\t\"mine\": {\"command\": \"mark0\"},\r\n\t}\r\n}",
				".cursor/mcp.json":             `{"other": "mark0", "mcpServers": { }}`,
				".codex/config.toml":           "# mark0\nmodel = 'mark0'\n\n[mcp_servers.mine]\ncommand = 'x'",
				"AGENTS.md":                    "# mark0\n\nBy hand.",
				".claude/skills/mine/SKILL.md": skill("mine", "mark0"),
				".claude/rules/":               "",
			}}
			m.project = newProject(t, m.theirs)
			defer func() { t.Log(strings.Join(m.log, "\n")) }()
			m.editManifest()
			steps := []func(){m.editManifest, m.editManifest, m.editTheirs, m.tamper, m.applySome, m.applySome, m.crash, m.rollBack}
			for range 25 {
				steps[m.random.IntN(len(steps))]()
				m.checkTheirs()
			}
			m.converge()
		})
	}
}

func (m *model) did(format string, args ...any) { m.log = append(m.log, fmt.Sprintf(format, args...)) }

func (m *model) editManifest() {
	apps := slices.DeleteFunc([]string{`"claude-code"`, `"codex"`, `"cursor"`, `"gemini"`}, func(string) bool { return m.random.IntN(4) == 0 })
	text := "apps = [" + strings.Join(apps, ", ") + "]\n"
	files := tree{}
	for _, name := range []string{"a", "b"} {
		version := m.random.IntN(3)
		files["skills/"+name+"/SKILL.md"] = skill(name, fmt.Sprint("ours", version))
		for _, block := range []string{
			[]string{`server %q { command = "ours0" }`, `server %q { url = "https://example.com/ours1" }`, "server %q {\ncommand = \"ours2\"\nenv = { K = env(\"K\") }\n}"}[version],
			`skill %q { source = "./skills/%[1]s" }`,
			fmt.Sprintf(`rule %%q { content = "ours%d" }`, version),
		} {
			if m.random.IntN(3) > 0 {
				text += fmt.Sprintf(block, name) + "\n"
			}
		}
	}
	files[spec.ManifestFile] = text
	m.write(files)
	maps.Copy(m.theirs, files)
	m.did("manifest:\n%s", text)
}

func (m *model) editTheirs() {
	old, now := fmt.Sprint("mark", m.mark), fmt.Sprint("mark", m.mark+1)
	m.mark++
	onDisk := m.tree()
	for name, text := range m.theirs {
		if strings.Contains(text, old) {
			m.theirs[name] = strings.ReplaceAll(text, old, now)
			m.write(tree{name: strings.ReplaceAll(onDisk[name], old, now)})
		}
	}
	m.did("the user edits their own parts")
}

// tamper edits something that loadout wrote.
func (m *model) tamper() {
	onDisk := m.tree()
	for _, name := range slices.Sorted(maps.Keys(onDisk)) {
		installed := name[0] == '.' && !strings.Contains(name, ".loadout-tmp") || strings.HasSuffix(name, "S.md")
		if installed && strings.Contains(onDisk[name], "ours") && m.random.IntN(3) == 0 {
			m.replace(name, "ours", "edited")
			m.did("the user edits our part of %s", name)
			return
		}
	}
}

// run applies what it can. Without force, every edit of ours must survive.
func (m *model) run(options reconcile.Options) {
	edits := func() (n int) {
		for name, text := range m.tree() {
			if !strings.Contains(name, ".loadout-tmp") {
				n += strings.Count(text, "edited")
			}
		}
		return n
	}
	before := edits()
	request := approved(options)
	request.SkipBlocked = true
	_, err := m.reconciler().Apply(m.Context(), request)
	if m.did("apply %+v: %v", options, err); err != nil && !errors.Is(err, reconcile.ErrStopped) {
		m.Fatal(err)
	}
	if !options.Force && edits() != before {
		m.Fatal("a hand edit was overwritten without force")
	}
}

func (m *model) applySome() { m.run(reconcile.Options{Force: m.random.IntN(3) == 0}) }

func (m *model) rollBack() {
	if numbers := m.reconciler().Store().Generations(); len(numbers) > 0 {
		m.run(reconcile.Options{Rollback: numbers[m.random.IntN(len(numbers))]})
	}
}

func (m *model) crash() {
	step := 1 + m.random.Int64N(20)
	output, _ := m.applyUntil(true, step) // It may finish before that step.
	m.did("crash at step %d: %s", step, output)
}

func (m *model) checkTheirs() {
	m.Helper()
	onDisk, mark := m.tree(), fmt.Sprint("mark", m.mark)
	for name, text := range m.theirs {
		if strings.Count(onDisk[name], mark) != strings.Count(text, mark) {
			m.Fatalf("%s lost something of the user's:\n%s", name, onDisk[name])
		}
	}
	// What the stat cache says is what a full run finds.
	cached := m.changes()
	if m.random.IntN(4) == 0 {
		must(m.T, os.RemoveAll(m.reconciler().Host.CacheDir()))
		if diff := cmp.Diff(fmt.Sprint(cached), fmt.Sprint(m.changes())); diff != "" {
			m.Fatalf("the stat cache changes the plan:\n%s", diff)
		}
	}
}

func (m *model) converge() {
	m.apply(reconcile.Options{Force: true})
	m.expectSettled()
	m.apply(reconcile.Options{Destroy: true})
	m.expect(newProject(m.T, m.theirs).tree(), "after destroy")
}
