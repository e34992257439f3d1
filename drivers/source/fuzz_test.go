package source_test

import (
	"bytes"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"testing"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// installable checks that what an archive gives can be written on any system,
// inside its folder, and is what its digests say.
func installable(t *testing.T, data []byte, published bool) spec.Tree {
	snapshot, err := source.Unpack(data, 0, published)
	if err != nil {
		return nil
	}
	tree, _ := snapshot.Tree("", source.LocalLimits)
	files, size := map[string]bool{}, 0
	for _, file := range tree {
		name := strings.ToLower(file.Path)
		if !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) || strings.ContainsFunc(name, unicode.IsControl) ||
			strings.Contains("/"+name+"/", "/.git/") || files[name] {
			t.Fatalf("unsafe or repeated path %q", file.Path)
		}
		content, err := file.Read()
		if err != nil || spec.DigestText(content) != file.Digest {
			t.Fatalf("%s does not have its digest: %v", file.Path, err)
		}
		files[name], size = true, size+len(content)
	}
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if files[dir] {
				t.Fatalf("%q is a file and a folder", dir)
			}
		}
	}
	if len(tree) > source.LocalLimits.Files || int64(size) > source.LocalLimits.Bytes {
		t.Fatalf("%d files and %d bytes passed the limits", len(tree), size)
	}
	return tree
}

func FuzzUnpack(f *testing.F) {
	for _, pack := range packers {
		f.Add(pack(packed{name: "a/SKILL.md", data: "x"}, packed{name: "a/b/c", data: "../SKILL.md", mode: fs.ModeSymlink}))
	}
	f.Fuzz(func(t *testing.T, data []byte) { installable(t, data, true) })
}

// FuzzArchiveNames reaches what checksums keep FuzzUnpack from: sound archives with hostile names.
func FuzzArchiveNames(f *testing.F) {
	f.Add("a/SKILL.md", "a/b/c", "a/b/link", "../SKILL.md")
	f.Add("x", "./X", "d/../l", ".")
	f.Add(`a\b`, "a/.GIT/config", "a/l", "../a")
	f.Fuzz(func(t *testing.T, first, second, link, target string) {
		entries := []packed{
			{name: first, data: "1"}, {name: second, data: "2"}, {name: link, data: target, mode: fs.ModeSymlink},
		}
		// The writers take no content for a folder.
		if strings.HasSuffix(first, "/") || strings.HasSuffix(second, "/") || strings.HasSuffix(link, "/") ||
			len(first+second+link) > 1000 {
			return
		}
		accepted := append(installable(t, zipOf(entries...), true), installable(t, zipOf(entries[:2]...), false)...)
		for _, file := range accepted {
			if content, _ := file.Read(); string(content) != "1" && string(content) != "2" {
				t.Fatalf("%s holds %q", file.Path, content)
			}
		}
	})
}

// FuzzFrontMatter checks that no key which a YAML parser sees is hidden from the plan.
func FuzzFrontMatter(f *testing.F) {
	for _, front := range []string{
		"name: pdf\ndescription: >\n  Reads: PDF\n", "allowed-tools: [Bash, \"Read(*)\"]\r\nglobs: *.{js,ts}, b\r\n",
		"{hooks: {a: b}}\n", "\"hooks\": x\n", "a: &x {hooks: 1}\n<<: *x\n", "  hooks: 1\n", "? hooks\n: - a\n",
	} {
		f.Add(front, "Run !`date` on $ARGUMENTS and @file.\n")
	}
	f.Fuzz(func(t *testing.T, text, rest string) {
		data := []byte("---\n" + text + "\n---\n" + rest)
		front, body := source.SplitFrontMatter(data)
		if !bytes.HasSuffix(data, body) || len(body) < len(rest) {
			t.Fatalf("the body is %q", body)
		}
		prompt, joined := source.ReadMarkdownPrompt(data, true), ""
		for _, span := range prompt.Spans {
			joined += span.Written
		}
		if joined != prompt.Text {
			t.Fatalf("the spans give %q, and the text is %q", joined, prompt.Text)
		}
		var keys map[string]any
		if len(body) > len(rest) || len(text) > 1000 || yaml.Unmarshal([]byte(text+"\n"), &keys) != nil {
			return
		}
		for key := range keys {
			isWord := key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz") == ""
			if isWord && key != "null" && key != "true" && key != "false" && !front.Has(key) {
				t.Fatalf("the key %q is missed", key)
			}
		}
	})
}

// FuzzAddress follows a source attribute to what git is given, and to what a message shows.
func FuzzAddress(f *testing.F) {
	for _, address := range []string{
		"github:acme/kit", "git@example.com:a/b.git", "ssh://git@example.com:22/a",
		"https://user:pw@example.com/a.zip?x=1", "file:///a",
		"ext::sh", "-oProxyCommand=x:y", "ssh://-o/x", "npm:@a/b", "registry:a/b",
		"oci:a@sha256:0", "./a.tgz", `C:\a`, "catalog:memory",
	} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		manifest := `apps = ["codex"]` + "\nskill \"s\" { source = " + spec.Quote(address) + " }\n"
		_, declareErr := spec.Decode(spec.Project, []spec.Document{{Name: spec.ManifestFile, Data: []byte(manifest)}},
			[]string{"codex"})
		shown := source.ShowURL(address)
		if strings.ContainsFunc(shown, unicode.IsControl) {
			t.Fatalf("it is shown as %q", shown)
		}
		if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") && parsed.Host != "" {
			if _, hasPassword := parsed.User.Password(); hasPassword {
				if again, err := url.Parse(shown); declareErr == nil || err == nil && again.User != nil {
					t.Fatalf("the password passes: shown as %q, declared with %v", shown, declareErr)
				}
			}
		}
		given, ok := source.GitURL(address)
		if !ok {
			return
		}
		// git takes WORD::ADDRESS for a helper program, and ssh a leading dash for an option.
		before, after, _ := strings.Cut(given, ":")
		if given[0] == '-' || after[0] == ':' || after[0] == '-' || strings.Contains(before, "/") ||
			strings.ContainsFunc(given, unicode.IsControl) {
			t.Fatalf("git would get %q", given)
		}
		if again, ok := source.GitURL(given); !ok || again != given {
			t.Fatalf("%q becomes %q", given, again)
		}
		scheme := (spec.Source{Location: address}).Scheme()
		if scheme == spec.Local || scheme == spec.Catalog || scheme == spec.Packaged || scheme == spec.Registered {
			t.Fatalf("it is a git URL and a %s source", scheme)
		}
	})
}
