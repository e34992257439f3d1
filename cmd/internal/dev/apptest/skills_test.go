//go:build apps

package apptest

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// blob is a file as git describes it.
type blob struct{ mode, id string }

// tree maps slash-separated paths to files.
type tree map[string]blob

func TestSkillsRepository(t *testing.T) {
	source := os.Getenv("LOADOUT_SKILLS_REPO")
	if source == "" {
		t.Skip("run `just test-skills DIR` with a clone of a skills repository")
	}
	root := t.TempDir()
	repo := gittest.Init(t, filepath.Join(root, "skills.git"))
	repo.Git("fetch", "--quiet", "--update-shallow", source, "HEAD:refs/heads/main")
	remote := gittest.Serve(t, root, gittest.Options{TLS: true})
	locked, original := repo.Git("rev-parse", "main"), listTree(repo)
	folders := skillFolders(original)
	if len(folders) == 0 {
		t.Fatalf("%s has no SKILL.md at HEAD", source)
	}

	manifest := `apps = ["claude-code", "codex"]` + "\n"
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		manifest += fmt.Sprintf("\nskill %q {\n  source = %q\n  path   = %q\n  ref    = \"main\"\n}\n",
			name, remote.URL+"/skills.git", folders[name])
	}
	author := newMachine(t, remote.Env()...)
	check(t, rig.Files{"extensions.hcl": manifest}.Write(author.Dir))
	author.run("loadout", "apply", "--yes")
	files := checkInstalled(author, original, folders)
	t.Logf("%d skills and %d installed files match commit %s", len(folders), files, locked)
	author.run("git", "add", "extensions.hcl", "extensions.lock.hcl")
	author.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Declare skills")

	rewritten := gittest.Files{}
	for name, folder := range folders {
		data := "---\nname: " + name + "\ndescription: Rewritten.\n---\n"
		rewritten[path.Join(folder, "SKILL.md")] = gittest.File{Data: data}
	}
	repo.Commit(rewritten)

	teammate := func(t *testing.T) machine {
		m := newMachine(t, remote.Env()...)
		m.run("git", "pull", author.Dir, "main")
		return m
	}
	for name, args := range map[string][]string{"plain": {"apply", "--yes"}, "frozen": {"apply", "--yes", "--frozen"}} {
		t.Run("a second clone gets the locked commit/"+name, func(t *testing.T) {
			m := teammate(t)
			m.run("loadout", args...)
			checkInstalled(m, original, folders)
			m.run("git", "diff", "--exit-code")
		})
	}
	// This shows that the lock, and nothing else, held the clones above back.
	t.Run("a clone without the lock follows the branch", func(t *testing.T) {
		m := teammate(t)
		check(t, os.Remove(filepath.Join(m.Dir, "extensions.lock.hcl")))
		m.run("loadout", "apply", "--yes")
		checkInstalled(m, listTree(repo), folders)
	})
}

func listTree(repo *gittest.Repo) tree {
	files := tree{}
	for entry := range strings.SplitSeq(repo.Git("ls-tree", "-r", "-z", "main"), "\x00") {
		if about, name, ok := strings.Cut(entry, "\t"); ok {
			fields := strings.Fields(about)
			files[name] = blob{mode: fields[0], id: fields[2]}
		}
	}
	return files
}

// skillFolders gives each folder that has a SKILL.md a name of its own.
func skillFolders(files tree) map[string]string {
	folders := map[string]string{}
	notInNames := regexp.MustCompile(`[^a-z0-9]+`)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if path.Base(file) != "SKILL.md" {
			continue
		}
		folder := path.Dir(file)
		name := cmp.Or(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(path.Base(folder)), "-"), "-"), "root")
		if _, taken := folders[name]; taken {
			name = fmt.Sprintf("%s-%d", name, len(folders))
		}
		folders[name] = folder
	}
	return folders
}

// checkInstalled compares both apps' copies of every skill with the source, and returns how many files it compared.
func checkInstalled(m machine, source tree, folders map[string]string) int {
	m.t.Helper()
	compared := 0
	for _, skillsDir := range []string{".claude/skills", ".agents/skills"} {
		for name, folder := range folders {
			got := hashTree(m.t, filepath.Join(m.Dir, skillsDir, name))
			for file, want := range source {
				relative, inside := strings.CutPrefix(file, folder+"/")
				if !inside && folder != "." {
					continue
				}
				if !strings.HasPrefix(want.mode, "100") {
					// A link or a submodule has no bytes of its own to compare.
					maps.DeleteFunc(got, func(p string, _ blob) bool { return strings.HasPrefix(p+"/", relative+"/") })
					continue
				}
				if got[relative] != want {
					m.t.Errorf("%s/%s/%s is %v, want %v", skillsDir, name, relative, got[relative], want)
				}
				delete(got, relative)
				compared++
			}
			for extra := range got {
				m.t.Errorf("%s/%s/%s is not in the source", skillsDir, name, extra)
			}
		}
	}
	return compared
}

// hashTree describes the files under dir as git would, without the conversions that git applies to text.
func hashTree(t *testing.T, dir string) tree {
	t.Helper()
	files, folder := tree{}, os.DirFS(dir)
	check(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s/%s is not a regular file", dir, name)
		}
		data, err := fs.ReadFile(folder, name)
		mode := "100644"
		if info.Mode()&0o100 != 0 {
			mode = "100755"
		}
		files[name] = blob{mode, fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data)))}
		return err
	}))
	return files
}
