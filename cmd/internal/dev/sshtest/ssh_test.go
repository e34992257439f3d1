//go:build ssh

package sshtest

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

var isolated *rig.Rig

func TestMain(m *testing.M) {
	rig.Main(func(r *rig.Rig) int {
		isolated = r
		return m.Run()
	})
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// reachable gives a sandbox in which the host team.example is an sshd of its own, with these repositories.
func reachable(t *testing.T, repositories string) (box rig.Sandbox, keys string) {
	box, keys = must[rig.Sandbox](t)(isolated.NewSandbox(isolated.Scratch)), t.TempDir()
	read := func(name string) string { return string(must[[]byte](t)(os.ReadFile(filepath.Join(keys, name)))) }
	for _, name := range []string{"host", "user"} {
		must[rig.Output](t)(box.Run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(keys, name)))
	}
	// ssh finds its files through the password database and not through HOME, so a script on PATH names them.
	files := rig.Files{
		"known": "team.example " + read("host.pub"), "allowed": read("user.pub"),
		"server": fmt.Sprintf("HostKey %s/host\nAuthorizedKeysFile %[1]s/allowed\nStrictModes no\n"+
			"PermitUserRC no\nSetEnv HOME=%s\n", keys, repositories) +
			fmt.Sprintf("ForceCommand cd %s && exec git-shell -c \"$SSH_ORIGINAL_COMMAND\"\n", repositories),
		"client": fmt.Sprintf("User %s\nIdentityFile %s/user\nIdentitiesOnly yes\n"+
			"UserKnownHostsFile %[2]s/known\nProxyCommand /usr/sbin/sshd -i -f %[2]s/server\n",
			must[*user.User](t)(user.Current()).Username, keys),
		"bin/ssh": fmt.Sprintf("#!/bin/sh\nexec /usr/bin/ssh -F %s/client \"$@\"\n", keys),
	}
	if err := files.Write(keys); err != nil {
		t.Fatal(err)
	}
	return box.With("PATH=" + keys + "/bin:/usr/bin:/bin"), keys
}

func TestGitOverSSH(t *testing.T) {
	repositories := t.TempDir()
	repo := gittest.Init(t, filepath.Join(repositories, "skills.git"))
	publish := func(text string) {
		repo.Commit(gittest.Text(map[string]string{"SKILL.md": "---\nname: s\ndescription: A skill.\n---\n" + text}))
	}
	for _, source := range []string{"team.example:skills.git", "ssh://team.example" + repo.Dir} {
		box, keys := reachable(t, repositories)
		loadout := func(args ...string) { t.Helper(); must[rig.Output](t)(box.Run("loadout", args...)) }
		has := func(text string) {
			t.Helper()
			data, err := os.ReadFile(filepath.Join(box.Dir, ".claude/skills/s/SKILL.md"))
			if !strings.HasSuffix(string(data), text) {
				t.Fatalf("%s installed %q: %v", source, data, err)
			}
		}
		manifest := fmt.Sprintf("apps = [\"claude-code\"]\nskill \"s\" { source = %q }\n", source)
		if err := (rig.Files{"extensions.hcl": manifest}).Write(box.Dir); err != nil {
			t.Fatal(err)
		}
		publish("First.")
		loadout("apply", "--yes")
		has("First.")

		// A teammate gets the pinned commit, which is no longer a tip.
		publish("Second.")
		loadout("destroy", "--yes")
		teammate := box.With("HOME=" + t.TempDir())
		must[rig.Output](t)(teammate.Run("loadout", "apply", "--yes", "--frozen"))
		has("First.")
		loadout("update")
		loadout("apply", "--yes", "--force")
		has("Second.")

		// Neither a refused key nor an unknown host makes it wait for an answer.
		for _, c := range [][2]string{{"allowed", "Permission denied"}, {"known", "Host key verification failed"}} {
			if err := os.Truncate(filepath.Join(keys, c[0]), 0); err != nil {
				t.Fatal(err)
			}
			if out, _ := box.Run("loadout", "outdated"); out.Code != 1 || !strings.Contains(out.String(), c[1]) {
				t.Errorf("with nothing %s, outdated exits %d:\n%s", c[0], out.Code, out)
			}
		}
	}
}
