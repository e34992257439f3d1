package versions

import "testing"

func TestStepBetween(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     Step
	}{
		{"v1.2.3", "1.2.4", Patch},
		{"1.2", "1.2.1", Patch},
		{"1", "1.0.1", Patch},
		{"1.2.0-rc.1", "1.2.0", Patch},
		{"1.2", "1.2.post1", Patch},
		{"0.1.9", "0.2.0", Minor},
		{"1.9rc1", "1.10", Minor},
		{"v1.9.9", "v2.0.0", Major},
		{"1.0", "1!1.0", Major},
		{"nightly", "1.0.0", Unversioned},
		{"", "1.0.0", Unversioned},
	} {
		if got := stepBetween(c.from, c.to); got != c.want {
			t.Errorf("%q to %q is %s, want %s", c.from, c.to, got, c.want)
		}
	}
}
