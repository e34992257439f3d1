package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/source/gittest"
	"github.com/loadout/loadout/spec"
)

// The inputs of this file take as much memory as they can for their size.

const (
	forThree  = `apps = ["claude-code", "codex", "cursor"]` + "\n"
	oneServer = `server "db" { command = "db" }` + "\n"
)

var forAll = "apps = " + spec.QuoteList(app.Builtin.Names()) + "\n"

// numbered repeats a text, with each # standing for the number of the repeat.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func (p trial) declares(text ...string) { p.save("extensions.hcl", strings.Join(text, "")) }

func denseArgs(count int) string {
	return "server \"dense\" {\ncommand = \"db\"\nargs = [" + strings.Repeat("1,", count) + "]\n}\n"
}

func (p trial) rulesOfOneFile(apps string, count int, line string) {
	p.save("r.md", "a"+strings.Repeat(line, (mb-2)/len(line))+"a")
	p.declares(apps, numbered(count, `rule "r#" { source = "./r.md" }`+"\n"))
}

func (p trial) skillsOfOneFolder(apps string, count int) {
	for name, text := range skillOf(100, 0) {
		p.save("s/"+name, text)
	}
	p.declares(apps, numbered(count, `skill "s#" { source = "./s" }`+"\n"))
}

// workspaces makes folders, and gives their blocks and the attribute that names them all.
func (p trial) workspaces(count int, body string) (blocks, all string) {
	for i := range count {
		p.save(fmt.Sprintf("w%d/README.md", i), "")
	}
	return numbered(count, "workspace \"w#\" {\npath = \"w#\"\n"+body+"\n}\n"),
		"workspaces = [" + numbered(count, `"w#",`) + "]\n"
}

func (p trial) inWorkspaces(apps string, workspaces, items int, block string) {
	blocks, all := p.workspaces(workspaces, "")
	p.declares(apps, blocks, numbered(items, block+"\n"+all+"}\n"))
}

func (p trial) packagesOfOneFolder(count int, manifest string) {
	p.save("p/extensions.hcl", manifest)
	p.declares(forClaude, numbered(count, `package "p#" { source = "./p" }`+"\n"))
}

// tarballs saves archives that hold a skill beside so many megabytes, and gives their blocks.
func (p trial) tarballs(count, megabytes int) string {
	data := p.gzipBomb(1, megabytes) + p.tarball(map[string]string{"s/SKILL.md": skillHead})
	for i := range count {
		p.save(fmt.Sprintf("a%d.tgz", i), data)
	}
	return numbered(count, "skill \"a#\" {\nsource = \"./a#.tgz\"\npath = \"s\"\n}\n")
}

func (p trial) tarball(files map[string]string) string {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for name, text := range files {
		p.must(archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
		_, _ = archive.Write([]byte(text))
	}
	p.must(archive.Close())
	p.must(zipped.Close())
	return packed.String()
}

// deepFolders is an archive in which each entry brings 63 folders of its own.
func (p trial) deepFolders(entries int) {
	files := map[string]string{"s/SKILL.md": skillHead}
	for i := range entries {
		files[fmt.Sprint(i, strings.Repeat("/d", 63))] = ""
	}
	p.save("a.tgz", p.tarball(files))
	p.declares(forClaude, "skill \"a\" {\nsource = \"./a.tgz\"\npath = \"s\"\n}\n")
}

// repositories serves one commit under several URLs, each of which is fetched by itself.
func (p trial) repositories(count int, files map[string]string) {
	url := p.remote(files, gittest.Options{})
	manifest := forThree
	for i := range count {
		p.git("config", "--global", "--add", "url."+url+".insteadOf", fmt.Sprintf("https://%d.invalid/r", i))
		manifest += fmt.Sprintf("skill \"s%d\" {\nsource = \"https://%[1]d.invalid/r\"\npath = \"s\"\n}\n", i)
	}
	p.declares(manifest)
}

// appFile declares a server and a rule for three apps, one of whose files is given.
func (p trial) appFile(name string, text ...string) {
	p.declares(forThree, oneServer, `rule "tidy" { content = "Tidy up." }`)
	p.save(name, strings.Join(text, ""))
}
