package npm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/spec"
)

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func settingsOf(t *testing.T, npmrc string, env ...string) Settings {
	t.Helper()
	host := spec.Host{Home: t.TempDir(), Env: env}
	write(t, filepath.Join(host.Home, ".npmrc"), npmrc)
	s, err := ReadSettings(host)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNpmrcAsPeopleSaveIt(t *testing.T) {
	const clean = "registry=https://r.test/npm/\n"
	for name, npmrc := range map[string]string{
		"clean":         clean,
		"BOM and CRLF":  "\ufeffregistry=https://r.test/npm/\r\n",
		"UTF-16":        "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"comments":      "; registry=https://a.test\n  registry = https://r.test/npm ; ours\n# registry=https://b.test",
		"double quotes": `registry="https://r.test/npm"`,
		"single quotes": `registry='https://r.test/npm'`,
		"variables":     "registry=https://${HOST}/npm${UNSET?}",
		"set twice":     "registry=https://a.test\n" + clean,
		"a section":     clean + "[other]\nregistry=https://a.test",
	} {
		if got := settingsOf(t, npmrc, "HOST=r.test").PackageURL("a"); got != "https://r.test/npm/a" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestWhichSettingWins(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".npmrc"), "registry=https://project.test")
	write(t, filepath.Join(dir, "etc", "npmrc"), "registry=https://global.test")
	write(t, filepath.Join(dir, "other"), "registry=https://other.test")
	t.Chdir(dir)
	const user = "registry=https://user.test\n@team:registry=https://team.test/x/"
	for _, c := range []struct{ npmrc, env, name, want string }{
		{"", "", "a", "https://registry.npmjs.org/a"},
		{"", "npm_config_prefix=" + dir, "a", "https://global.test/a"},
		{user, "npm_config_prefix=" + dir, "a", "https://user.test/a"},
		{user, "NPM_CONFIG_USERCONFIG=" + filepath.Join(dir, "other"), "a", "https://other.test/a"},
		{"", "NPM_CONFIG_USERCONFIG=.npmrc", "a", "https://registry.npmjs.org/a"},
		{user, "NPM_CONFIG_REGISTRY=https://env.test", "@else/a", "https://env.test/@else%2fa"},
		{user, "npm_config_registry=https://env.test", "@team/a", "https://team.test/x/@team%2fa"},
		{user, "npm_config_registry=", "a", "https://user.test/a"},
	} {
		if got := settingsOf(t, c.npmrc, c.env).PackageURL(c.name); got != c.want {
			t.Errorf("with %q: %s, want %s", c.env, got, c.want)
		}
	}
}

func TestCredentialsGoByPrefix(t *testing.T) {
	s := settingsOf(t, `
_authToken=for-no-registry
//r.test/:_authToken=${TOKEN}
//r.test/team:_auth=YTpi
//old.test:8080/:username=a
//old.test:8080/:_password=Yg==
`, "TOKEN=one", "npm_config_//env.test/:_authToken=two")
	for address, want := range map[string]string{
		"https://r.test/a":           "Bearer one",
		"https://R.test:443/teams/a": "Bearer one",
		"https://r.test/team/@s%2fa": "Basic YTpi",
		"http://old.test:8080/a":     "Basic YTpi",
		"https://env.test/a":         "Bearer two",
		"https://r.test:8443/a":      "",
		"https://r.test.else.test/a": "",
		"https://else.test/r.test/":  "",
	} {
		if got := s.Authorization(address); got != want {
			t.Errorf("%s: %q, want %q", address, got, want)
		}
	}
}

func TestConnectionSettings(t *testing.T) {
	s := settingsOf(t, "cafile=~/ca.pem\nca[]=\"a\\nb\"\nca[]=c\n"+
		"proxy=http://proxy.test\nhttps-proxy=null\nnoproxy[]=x.test\nnoproxy[]=y.test")
	c := s.Client()
	if c.CAFiles[0] != filepath.Join(s.host.Home, "ca.pem") || c.CA != "a\nb\nc" || c.Proxy != "http://proxy.test" ||
		c.NoProxy != "x.test,y.test" {
		t.Errorf("%+v", c)
	}
}

func TestCutoff(t *testing.T) {
	now := time.Date(2025, 3, 10, 0, 0, 0, 0, time.UTC)
	s := settingsOf(t, "min-release-age=7\nmin-release-age-exclude[]=@team/*")
	if got := s.Cutoff("a", now); !got.Equal(now.AddDate(0, 0, -7)) {
		t.Error(got)
	}
	if got := s.Cutoff("@team/a", now); !got.IsZero() {
		t.Errorf("an exempt package: %v", got)
	}
}
