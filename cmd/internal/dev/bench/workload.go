package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// size says how much a team declares.
type size struct {
	name                   string
	servers, skills, rules int
	// alone leaves out the peers, which would take minutes.
	alone bool
}

func (s size) String() string { return s.name }

var sizes = []size{
	{name: "small", servers: 10, skills: 20, rules: 5},
	{name: "large", servers: 200, skills: 500, rules: 100},
	{name: "huge", servers: 2000, skills: 5000, rules: 1000, alone: true},
}

// workload is a team's set-up in no tool's format.
type workload struct {
	servers []server
	skills  []skill
	rules   []rule
}

// server has either a script, which node runs, or a url. secret, if set, names a variable that goes into the
// environment or a bearer header.
type server struct{ name, script, url, secret string }

type skill struct {
	name  string
	files rig.Files
}

type rule struct{ name, text string }

// generate gives the same workload every time.
func generate(z size) workload {
	random := rand.New(rand.NewPCG(1, 2))
	var w workload
	for i := range z.servers {
		s := server{name: fmt.Sprintf("server-%04d", i)}
		// Of every ten, six are stdio and four HTTP, and two of each have a secret.
		if i%10 < 6 {
			s.script = s.name + ".js"
		} else {
			s.url = "https://mcp.example.com/" + s.name + "/mcp"
		}
		if i%10 >= 4 && i%10 < 8 {
			s.secret = fmt.Sprintf("TOKEN_%04d", i)
		}
		w.servers = append(w.servers, s)
	}
	for i := range z.skills {
		name := fmt.Sprintf("skill-%04d", i)
		w.skills = append(w.skills, skill{name, rig.Files{
			"SKILL.md": fmt.Sprintf("---\nname: %s\ndescription: Does job %d.\n---\n\n%s",
				name, i, prose(random, "", 3000)),
			"references/guide.md": prose(random, "", 4000),
			"scripts/run.sh":      "#!/bin/sh\n" + prose(random, "echo ", 1000),
		}})
	}
	for i := range z.rules {
		w.rules = append(w.rules, rule{fmt.Sprintf("rule-%04d", i), prose(random, "", 250)})
	}
	return w
}

// prose returns about length bytes in lines that start with prefix. It compresses about as well as real text, and no
// two results are alike, so git cannot store one skill as a copy of another.
func prose(random *rand.Rand, prefix string, length int) string {
	syllables := strings.Fields("an be con de er fi gra ho in ju ka le mo nu or pre qui re sta ti un ve wo xy")
	var b strings.Builder
	for b.Len() < length {
		words := make([]string, 12)
		for i := range words {
			for range 1 + random.IntN(3) {
				words[i] += syllables[random.IntN(len(syllables))]
			}
		}
		b.WriteString(prefix + strings.Join(words, " ") + "\n")
	}
	return b.String()
}
