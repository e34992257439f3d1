//go:build conformance

package conformance

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

var isolated *rig.Rig

func TestMain(m *testing.M) {
	rig.Main(func(r *rig.Rig) int {
		isolated = r
		return m.Run()
	})
}

func TestClient(t *testing.T) {
	client := filepath.Join(isolated.Scratch, "client")
	if out, err := exec.Command("go", "build", "-o", client, "./client").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	suite(t, "client", "--command", client, "--suite", "all")
}

// suite runs the conformance program against the baseline, and logs its summary.
func suite(t *testing.T, args ...string) {
	t.Helper()
	if err := isolated.Require("conformance"); err != nil {
		t.Fatal(err)
	}
	baseline, err := filepath.Abs("baseline.yml")
	if err != nil {
		t.Fatal(err)
	}
	box, err := isolated.NewSandbox(isolated.Scratch)
	if err != nil {
		t.Fatal(err)
	}
	out, err := box.Run("conformance", append(args, "--expected-failures", baseline)...)
	_, summary, found := strings.Cut(out.Stdout, "SUMMARY ===")
	t.Log(summary)
	if err != nil || !found {
		t.Fatalf("exit code %d\n%s", out.Code, out.Stderr)
	}
}
