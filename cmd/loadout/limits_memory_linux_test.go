package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var peaks = flag.Bool("peaks", false, "measure the memory of the worst inputs, which takes many minutes")

// Each of these is within the limits on its parts, and took gigabytes.
func TestWhatMultipliesMeetsALimit(t *testing.T) {
	t.Parallel()
	const tooManyValues, tooMuchOutput = "limit of 500000 values", "would write more than the limit"
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		prepare func(trial)
		want    string
	}{
		"a dense manifest": {func(p trial) { p.declares(forClaude, denseArgs(4_500_000)) }, "limit of 1000000 words"},
		"dense fragments": {func(p trial) {
			p.declares(forClaude, "#", repeat(",", 999_000))
			p.save("extensions.d/a.hcl", denseArgs(400_000))
		}, "limit of 1000000 words"},
		"a dense lock": {func(p trial) {
			p.declares(forClaude, oneServer)
			p.save("extensions.lock.hcl", denseArgs(10_000_000))
		}, "1500000 words"},
		"rules of one file": {func(p trial) { p.rulesOfOneFile(forThree, 1000, "word ") }, "limit of 32 MB"},
		"dense packages": {func(p trial) {
			p.packagesOfOneFolder(100, "#"+repeat(",", 900_000))
		}, "limit of 1000000 words"},
		"members of packages": {func(p trial) {
			p.packagesOfOneFolder(1000, numbered(2000, `editor_extension "a.b#" {}`+"\n"))
		}, "limit of 20000 items"},
		"items in workspaces": {func(p trial) {
			p.inWorkspaces(forAll, 150, 150, "server \"s#\" {\ncommand = \"db\"")
		}, "limit of 20000 items"},
		"a rule in workspaces": {func(p trial) {
			p.save("r.md", repeat("word ", mb/5))
			p.inWorkspaces(forAll, 500, 1, "rule \"r\" {\nsource = \"./r.md\"")
		}, tooMuchOutput},
		"apps":     {func(p trial) { p.declares("apps = [", numbered(101, `"a#",`), "]") }, "limit of 100 apps"},
		"tarballs": {func(p trial) { p.declares(forClaude, p.tarballs(8, 130)) }, "limit of 256 MB"},
		"servers in JSON": {func(p trial) {
			p.appFile(".mcp.json", `{"mcpServers":{`, repeat(`"a":0,`, 5_000_000), `"b":0}}`)
		}, tooManyValues},
		"values in our entry": {func(p trial) {
			p.appFile(".mcp.json", `{"mcpServers":{"db":{"a":[`, repeat(`{"a":0},`, 4_000_000), `0]}}}`)
		}, tooManyValues},
		"values in TOML": {func(p trial) {
			p.appFile(".codex/config.toml", "a = [", repeat("0,", 10_000_000), "]")
		}, tooManyValues},
		"fences in Markdown": {func(p trial) { p.appFile("AGENTS.md", repeat("```\n", 8_000_000)) }, tooManyValues},
		"app files together": {func(p trial) {
			p.appFile(".mcp.json")
			p.sparse(".mcp.json", 60*mb)
			p.sparse(".cursor/mcp.json", 60*mb)
		}, "limit of 100 MB"},
		"a long SKILL.md": {func(p trial) {
			p.declareSkill("./tidy")
			p.save("tidy/SKILL.md", skillHead+repeat("a", mb))
		}, "limit of 1 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTrial(t)
			c.prepare(p)
			p.contains(p.fails("-memory=400", "-cpu=10", "plan"), c.want)
		})
	}
}

func TestALongGlobIsNotMultiplied(t *testing.T) {
	p := newTrial(t)
	glob := strings.Repeat("a", 100_000) + "{" + strings.Repeat("b,", 50_000) + "}"
	p.declares(forThree, "rule \"r\" {\ncontent = \"Tidy up.\"\nglobs = [\"", glob, "\"]\n}\n")
	p.succeeds("-memory=100", "plan")
}

func TestALongHandEditIsNotCompared(t *testing.T) {
	p := newTrial(t)
	p.appFile(".claude/rules/tidy.md", strings.Repeat("a\n", 5*mb))
	p.contains(p.fails("-memory=200", "plan"), "more differs than a plan can show")
}

// Claude Code keeps the history of each project beside its servers.
func TestAnAppsOwnStateCostsNoValues(t *testing.T) {
	p := newTrial(t)
	history := `{"history":[` + strings.Repeat(`{"display":"a prompt"},`, 10_000) + `0],"mcpServers":{}},`
	p.must(os.WriteFile(filepath.Join(p.home, ".claude.json"), []byte(`{"projects":{`+numbered(220, `"/p#":`+history)+
		fmt.Sprintf(`%q:{"mcpServers":{"mine":{"command":"db"}}}}}`, p.dir)), 0o600))
	p.contains(p.succeeds("-memory=400", "import", "--user", "--yes"), "server.mine")
	p.succeeds("-memory=400", "apply", "--user", "--yes")
}

// worstInput is just inside a limit.
type worstInput struct {
	prepare func(trial)
	// blocked is the reason that the input is read and not applied, if there is one.
	blocked string
}

func worstInputs() map[string]worstInput {
	repeat := strings.Repeat
	const nearly = 100*mb - 4096
	return map[string]worstInput{
		"manifest of values": {func(p trial) { p.declares(forClaude, denseArgs(499_900)) }, "would write more"},
		"values in an entry": {prepare: func(p trial) { p.declares(forClaude, denseArgs(199_900)) }},
		"manifest of references": {prepare: func(p trial) {
			p.declares(forClaude, "server \"s\" {\ncommand = \"db\"\nargs = [\"", repeat("${server.data} ", 166_000), "\"]\n}\n")
		}},
		"manifest of faults": {func(p trial) { p.declares(forClaude, repeat("@", 999_000)) }, "Invalid character"},
		"manifest of blocks": {func(p trial) { p.declares(forClaude, repeat("a{}\n", 249_000)) }, "Unknown block"},
		"manifest and locks of values": {func(p trial) {
			p.declares(forClaude, denseArgs(499_900))
			p.save("extensions.lock.hcl", "server \"a\" {\nin = ["+repeat("1,", 749_900)+"]\n}\n")
			p.save("extensions.local.lock.hcl", repeat("@", 1_499_000))
		}, "Invalid character"},
		"items": {prepare: func(p trial) {
			p.declares(forClaude, numbered(20_000, `server "s#" { command = "db" }`+"\n"))
		}},
		"entries": {prepare: func(p trial) {
			p.declares(forThree, numbered(14_000, `server "s#" { command = "db" }`+"\n"))
		}},
		"workspaces": {prepare: func(p trial) { p.inWorkspaces(forThree, 5000, 2, "server \"s#\" {\ncommand = \"db\"") }},
		"offs": {prepare: func(p trial) {
			blocks, _ := p.workspaces(200, "off = ["+numbered(50, `"server.s#",`)+"]")
			p.declares(forThree, blocks, numbered(50, `server "s#" { command = "db" }`+"\n"))
		}},
		"packages": {prepare: func(p trial) {
			p.packagesOfOneFolder(5000, "server \"s\" {\ncommand = \"db\"\nargs = ["+repeat("1,", 80)+"]\n}\n")
		}},
		"rules of words":     {prepare: func(p trial) { p.rulesOfOneFile(forClaude, 31, "word ") }},
		"rules of lines":     {prepare: func(p trial) { p.rulesOfOneFile(forThree, 15, "\n") }},
		"files of skills":    {prepare: func(p trial) { p.skillsOfOneFolder(forThree, 750) }},
		"tarballs":           {prepare: func(p trial) { p.declares(forClaude, p.tarballs(2, 127)) }},
		"archive of folders": {prepare: func(p trial) { p.deepFolders(5000) }},
		"diffs of skills": {prepare: func(p trial) {
			p.skillsOfOneFolder(forClaude, 30)
			for _, letter := range []string{"a", "b"} {
				p.succeeds("-cpu=60", "apply", "--yes")
				for i := 2; i < 80; i++ {
					p.save(fmt.Sprint("s/f", i), repeat(letter, 250_000))
				}
			}
		}},
		"git blobs": {prepare: func(p trial) {
			p.repositories(6, map[string]string{"s/SKILL.md": skillHead, "s/a.txt": repeat("word\r\n", nearly/6)})
		}},
		"git blob that no item reads": {prepare: func(p trial) {
			p.repositories(1, map[string]string{"s/SKILL.md": skillHead, "a.txt": repeat("word\n", 1100*mb/5)})
		}},
		"git listings": {prepare: func(p trial) {
			files := map[string]string{"s/SKILL.md": skillHead}
			for i := range 50_000 {
				files[fmt.Sprint(i)] = ""
			}
			p.repositories(16, files)
		}},
		"JSON of an app's state": {prepare: func(p trial) {
			p.appFile(".mcp.json", `{"state":[`, repeat("0,\n", nearly/3), "0]}")
		}},
		"JSON nested": {prepare: func(p trial) {
			nest := repeat("[", 990) + repeat(" ", 4096) + repeat("]", 990) + ","
			p.appFile(".mcp.json", `{"state":[`, repeat(nest, nearly/len(nest)), "0]}")
		}},
		"JSON of servers": {prepare: func(p trial) {
			p.appFile(".mcp.json", `{"mcpServers":{`, numbered(499_000, `"s#":"`+repeat("a", 190)+`",`), `"b":0}}`)
		}},
		"JSON in our entry": {func(p trial) {
			p.appFile(".mcp.json", `{"mcpServers":{"db":{"command":"`, repeat("a", 60*mb), `"}},"state":"`,
				repeat("a", nearly-60*mb), `"}`)
		}, "conflict"},
		"JSON of servers to import": {prepare: func(p trial) {
			p.appFile(".mcp.json", `{"mcpServers":{`, numbered(240_000, `"s#":0,`), `"b":0},"state":"`,
				repeat("a", nearly-4*mb), `"}`)
		}},
		"TOML of tables": {prepare: func(p trial) {
			p.appFile(".codex/config.toml", numbered(4900, "[t#"+repeat(".a", 100)+"]\n"), "#", repeat(" ", nearly-2*mb))
		}},
		"Markdown of lines": {prepare: func(p trial) { p.appFile("AGENTS.md", repeat("\n", nearly)) }},
		"Markdown in our region": {func(p trial) {
			p.appFile("AGENTS.md", "<!-- loadout:begin tidy -->\n", repeat("a\n", nearly/2), "<!-- loadout:end tidy -->\n")
		}, "conflict"},
		"a file in place of a rule": {func(p trial) {
			p.appFile(".claude/rules/tidy.md", repeat("a\r\n", nearly/3))
		}, "conflict"},
		"several limits at once": {prepare: func(p trial) {
			p.rulesOfOneFile(forThree+p.tarballs(2, 127)+numbered(10_000, `server "s#" { command = "db" }`+"\n"), 10, "word ")
			p.save(".mcp.json", `{"state":[`+repeat("0,", 30*mb)+"0]}")
		}},
	}
}

// TestPeakMemory takes each worst input through a project's life, under a cap of 1 GB.
func TestPeakMemory(t *testing.T) {
	if !*peaks {
		t.Skip("just test-memory runs it")
	}
	inputs := worstInputs()
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		t.Run(name, func(t *testing.T) {
			p, input := newTrial(t), inputs[name]
			input.prepare(p)
			var figures []string
			defer func() { t.Logf("peak MB: %s", strings.Join(figures, ", ")) }()
			for _, line := range []string{"apply --yes", "status", "audit", "fmt", "import --yes", "destroy --yes"} {
				args := strings.Fields(line)
				out, ok := p.attempt(append(p.capped(), args...)...)
				figures = append(figures, args[0]+" "+p.read("../peak"))
				if args[0] == "apply" && (ok != (input.blocked == "") || !strings.Contains(out, input.blocked)) {
					t.Fatalf("success is %v after:\n%.1000s", ok, out)
				}
			}
		})
	}
}

func (p trial) capped() []string {
	return []string{"-memory=1000", "-cpu=120", "-peak=" + filepath.Join(p.dir, "../peak")}
}
