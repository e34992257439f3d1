package main

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/spec"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/catalog.md and docs/development.md")

// unstarted says what each other npm server lacks in a test.
var unstarted = map[string]string{
	"brave-search": "an account",
	"figma-local":  "an account",
	"firebase":     "an account",
	"gcloud":       "an account",
	"gitlab-local": "an account",
	"kubernetes":   "a cluster",
	"mongodb":      "a cluster",
	"sentry-local": "an account",
}

func TestDocsAreCurrent(t *testing.T) {
	checkPage(t, "../../../../docs/catalog.md", entryTables(t))
	checkPage(t, "../../../../docs/development.md", startedTable(t))
}

// checkPage compares the generated end of a page with tables, or rewrites it under -update.
func checkPage(t *testing.T, file, tables string) {
	data, err := os.ReadFile(file)
	check(t, err)
	page := string(spec.PlainText(data))
	prose := regexp.MustCompile(`(?s)^.*?<!-- The rest is generated.*?-->\n`).FindString(page)
	if prose == "" {
		t.Fatalf("%s has no comment that says where the generated tables begin", file)
	}
	want := prose + tables
	if *update {
		check(t, os.WriteFile(file, []byte(want), 0o666))
	} else if page != want {
		t.Errorf("%s is stale; run go test ./cmd/internal/dev/catalogtest -update", file)
	}
}

func entryTables(t *testing.T) string {
	local := table("Local servers", "Runs", "Needs")
	remote := table("Remote servers", "URL", "Needs")
	skills, rules, packages := table("Skills"), table("Rules"), table("Packages", "Holds")
	for _, entry := range catalog.Entries().Items {
		listing := entry.Listing
		cells := []string{code(entry.Address.Name()), listing.Category, listing.Summary}
		needs := cmp.Or(code(catalog.Needs(entry)...), "Nothing")
		if listing.Hint != "" {
			needs += ". " + listing.Hint
		}
		switch kind := entry.Address.Kind(); {
		case kind == spec.KindSkill:
			skills += row(cells...)
		case kind == spec.KindRule:
			rules += row(cells...)
		case kind == spec.KindPackage:
			packages += row(append(cells, code(members(t, entry)...))...)
		case entry.Server.URL != "":
			remote += row(append(cells, code(entry.Server.Summary()), needs)...)
		default:
			local += row(append(cells, code(entry.Server.Summary()), needs)...)
		}
	}
	return local + remote + skills + rules + packages
}

// startedTable groups the local servers by whether the suite starts them.
func startedTable(t *testing.T) string {
	names := map[string][]string{}
	for _, entry := range catalog.Entries().Items {
		if entry.Address.Kind() == spec.KindServer && entry.Server.URL == "" {
			answer := wasStarted(t, entry)
			names[answer] = append(names[answer], entry.Address.Name())
		}
	}
	text := "\n" + row("Started", "Local servers") + "|---|---|\n"
	for _, answer := range slices.Sorted(maps.Keys(names)) {
		text += row(answer, code(names[answer]...))
	}
	return text
}

func wasStarted(t *testing.T, entry *spec.Declaration) string {
	switch name := entry.Address.Name(); {
	case entry.Server.Package.Registry != spec.NPM:
		return "No: not on npm"
	case started[name] != "":
		return "Yes"
	case unstarted[name] == "":
		t.Errorf("add %s to started, or to unstarted with what it lacks", name)
	}
	return "No: needs " + unstarted[entry.Address.Name()]
}

func table(title string, more ...string) string {
	columns := slices.Concat([]string{"Name", "Category", "For"}, more)
	return "\n## " + title + "\n\n" + row(columns...) + strings.Repeat("|---", len(columns)) + "|\n"
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func code[T ~string](words ...T) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + spec.Join(words, "`, `") + "`"
}
