package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// shape is one way in which a team's set-up can be large.
type shape struct {
	name string
	// large says what a scale of 10 holds.
	large string
	// build publishes repositories in dir, which is served at url.
	build func(s *session, dir, url string, scale int) input
}

func (z shape) String() string { return z.name }

// input is a project before its first apply.
type input struct {
	// installs is what the project's root must get, and remotes hold its skills in equal shares.
	installs workload
	remotes  []string
	// files lie in the project beside the declaration.
	files rig.Files
	// declared, if set, stands in for the declaration of installs. No peer can express it.
	declared rig.Files
	// proof maps further paths to text that they must hold after the apply.
	proof map[string]string
}

func (in input) project(tool reconciler) []rig.Files {
	if in.declared != nil {
		return []rig.Files{in.declared, in.files}
	}
	return []rig.Files{tool.declare(in.installs, in.remotes...), in.files}
}

var shapes = []shape{
	{"items", "200 servers, 500 skills and 100 rules", manyItems},
	{"repositories", "20 repositories of 5 skills", manyRepositories},
	{"history", "20 skills in a repository with 2,000 commits, 200 tags and 20 MB of other files", longHistory},
	{"binaries", "20 skills of 80 binary files and 0.8 MB each", binarySkills},
	{"configs", "100 servers and 20 rules, in JSON, TOML and Markdown files that hold 2,000 entries of someone else's",
		longConfigs},
	{"workspaces", "100 workspaces with switches, servers and skills of their own, 50 gateway servers " +
		"and a local manifest", manyWorkspaces},
	{"packages", "10 packages from git, each nested 15 deep with a server, a skill and a rule at every level",
		deepPackages},
}

func (s *session) fromOneRepository(w workload, dir, url string) input {
	s.publishSkills(w.skills, dir, "skills.git")
	return input{installs: w, remotes: []string{url + "/skills.git"}}
}

func manyItems(s *session, dir, url string, scale int) input {
	return s.fromOneRepository(generate(size{servers: 20 * scale, skills: 50 * scale, rules: 10 * scale}), dir, url)
}

func manyRepositories(s *session, dir, url string, scale int) input {
	w := generate(size{servers: 10, skills: 10 * scale})
	return input{installs: w, remotes: s.spreadSkills(w.skills, 5, dir, url)}
}

// noise does not compress, like a picture or a font.
func noise(random *rand.ChaCha8, length int) string {
	data := make([]byte, length)
	_, _ = random.Read(data) // It never fails.
	return string(data)
}

func longHistory(s *session, dir, url string, scale int) input {
	w, random := generate(size{servers: 10, skills: 20}), rand.NewChaCha8([32]byte{})
	var history bytes.Buffer
	for i := range 200 * scale {
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 0\n"+
			"M 100644 inline notes.txt\ndata 8\n%08d\n", 1600000000+i, i)
		if i%10 == 0 {
			fmt.Fprintf(&history, "reset refs/tags/v1.%d.0\nfrom refs/heads/main\n\n", i/10)
		}
	}
	gittest.Init(s, filepath.Join(dir, "skills.git")).Pipe(history.Bytes(), "fast-import", "--quiet")
	files := skillFiles(w.skills)
	for i := range scale {
		files[fmt.Sprintf("media/film-%03d.bin", i)] = gittest.File{Data: noise(random, 2<<20)}
	}
	s.publish(files, dir, "skills.git")
	return input{installs: w, remotes: []string{url + "/skills.git"}}
}

func binarySkills(s *session, dir, url string, scale int) input {
	w, random := generate(size{servers: 10, skills: 2 * scale}), rand.NewChaCha8([32]byte{})
	for _, skill := range w.skills {
		for i := range 80 {
			skill.files[fmt.Sprintf("assets/set-%d/picture-%02d.png", i%4, i)] = "\x89PNG\x00" + noise(random, 10<<10)
		}
	}
	return s.fromOneRepository(w, dir, url)
}

func longConfigs(s *session, dir, url string, scale int) input {
	in := s.fromOneRepository(generate(size{servers: 10 * scale, skills: 20, rules: 2 * scale}), dir, url)
	random := rand.New(rand.NewPCG(5, 6))
	var entries, tables, sections []string
	for i := range 200 * scale {
		name := fmt.Sprintf("theirs-%05d", i)
		entry := fmt.Sprintf("    %q: {\n      \"command\": \"node\",\n      \"args\": [\"%[1]s.js\"],\n"+
			"      \"env\": {\"LEVEL\": \"info\"}\n    }", name)
		entries = append(entries, entry)
		table := fmt.Sprintf("# %s[mcp_servers.%s]\ncommand = \"node\"\nargs = [\"%[2]s.js\"]\nenv = { LEVEL = \"info\" }\n",
			prose(random, "", 1), name)
		tables = append(tables, table)
		sections = append(sections, fmt.Sprintf("## %s\n\n```sh\n%s```\n", name, prose(random, "", 1)))
	}
	servers := "{\n  \"mcpServers\": {\n" + strings.Join(entries, ",\n") + "\n  }\n}\n"
	in.files = rig.Files{
		".mcp.json": servers, ".cursor/mcp.json": servers,
		".codex/config.toml": strings.Join(tables, "\n"), "AGENTS.md": strings.Join(sections, "\n"),
	}
	in.proof = map[string]string{
		".mcp.json": "theirs-00000.js", ".codex/config.toml": "theirs-00000.js", "AGENTS.md": "## theirs-00000",
	}
	return in
}

func manyWorkspaces(s *session, dir, url string, scale int) input {
	in := s.fromOneRepository(generate(size{servers: 10, skills: 20, rules: 5}), dir, url)
	in.declared, in.files, in.proof = loadout.declare(in.installs, in.remotes...), rig.Files{}, map[string]string{}
	// The server that is off in some workspaces is supervised for some apps.
	in.installs.servers = in.installs.servers[:9]
	var team, personal strings.Builder
	for i := range 10 * scale {
		name := fmt.Sprintf("part-%04d", i)
		in.files["parts/"+name+"/README.md"] = "A part.\n"
		skill := fmt.Sprintf("---\nname: %s\ndescription: Knows one part.\n---\n\nRead its README.\n", name)
		in.files["skills/"+name+"/SKILL.md"] = skill
		fmt.Fprintf(&team, "\nworkspace %q {\n  path = \"parts/%[1]s\"\n"+
			"  off  = [\"server.server-0009\", \"skill.skill-0001\", \"file:README.md\"]\n}\n", name)
		fmt.Fprintf(&team, "\nskill %q {\n  source     = \"./skills/%[1]s\"\n  workspaces = [%[1]q]\n}\n", name)
		mode := []string{"direct", "gateway"}[i%2]
		fmt.Fprintf(&team, "\nserver %q {\n  command    = \"node\"\n  args       = [\"%[1]s.js\"]\n"+
			"  mode       = %q\n  workspaces = [%[1]q]\n}\n", name, mode)
		if i%4 == 0 {
			fmt.Fprintf(&personal, "server \"my-%s\" {\n  command    = \"node\"\n  workspaces = [%[1]q]\n}\n", name)
		}
		in.proof["parts/"+name+"/.mcp.json"] = []string{name + ".js", "serve"}[i%2]
		in.proof["parts/"+name+"/.claude/skills/"+name+"/SKILL.md"] = "Knows one part."
	}
	in.declared["extensions.hcl"] += team.String()
	in.declared["extensions.local.hcl"] = personal.String()
	return in
}

func deepPackages(s *session, dir, url string, scale int) input {
	const depth = 15
	w := generate(size{servers: 1 + depth*scale, skills: 1 + depth*scale, rules: 1 + depth*scale})
	top := s.fromOneRepository(workload{servers: w.servers[:1], skills: w.skills[:1]}, dir, url)
	in := input{
		declared: loadout.declare(top.installs, top.remotes...),
		installs: workload{servers: w.servers, skills: w.skills},
		proof:    map[string]string{},
	}
	files := skillFiles(w.skills[1:])
	for chain := range scale {
		for level := range depth {
			i := 1 + chain*depth + level
			folder := fmt.Sprintf("packages/package-%04d/", i)
			for name, text := range loadout.declare(workload{servers: w.servers[i : i+1], rules: w.rules[i : i+1]}) {
				files[folder+name] = gittest.File{Data: text}
			}
			blocks := fmt.Sprintf("\nskill %q { source = \"../../skills/%[1]s\" }\n", w.skills[i].name)
			if level+1 < depth {
				blocks += fmt.Sprintf("\npackage \"package-%04d\" { source = \"../package-%04[1]d\" }\n", i+1)
			}
			files[folder+"extensions.hcl"] = gittest.File{Data: files[folder+"extensions.hcl"].Data + blocks}
			in.proof[".claude/skills/"+w.rules[i].name+"/SKILL.md"] = strings.TrimSpace(w.rules[i].text)
		}
		block := fmt.Sprintf("\npackage \"package-%04d\" {\n  source = %q\n  path   = \"packages/package-%04[1]d\"\n}\n",
			1+chain*depth, url+"/packages.git")
		in.declared["extensions.hcl"] += block
	}
	s.publish(files, dir, "packages.git")
	return in
}

// spreadSkills publishes skills in repositories of some size, and gives their URLs.
func (s *session) spreadSkills(all []skill, each int, dir, url string) (urls []string) {
	for skills := range slices.Chunk(all, each) {
		name := fmt.Sprintf("skills-%02d.git", len(urls))
		s.publishSkills(skills, dir, name)
		urls = append(urls, url+"/"+name)
	}
	return urls
}
