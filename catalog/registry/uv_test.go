package registry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

// The expected indexes are those that uvx 0.12 asks, in its order. In a
// setting, @NAME is an index on loopback. One named hasN has version N of the
// package, one named eN answers with that status, and any other has nothing.
func TestPinsComeFromTheIndexThatUVXUses(t *testing.T) {
	const (
		variables = "UV_INDEX=@i1 n=@i2;UV_DEFAULT_INDEX=@def;UV_INDEX_URL=@url;UV_EXTRA_INDEX_URL=@x1 @x2"
		named     = `index = [{ name = "n", url = "@user", explicit = true }]`
		full      = `index-url = "@uurl"
			extra-index-url = ["@ux"]
			index = [{ url = "@udef", default = true }, { url = "@ui" }, { name = "e", url = "@e", explicit = true }]`
	)
	for name, c := range map[string]struct{ env, user, args, block, version, asked, want string }{
		"pip's variables":   {env: "PIP_INDEX_URL=@pip;PIP_EXTRA_INDEX_URL=@pipx", asked: "si sys"},
		"uv pip's table":    {user: "[pip]\nindex-url = '@pip'", asked: "si sys"},
		"files":             {user: full, asked: "ui si ux udef"},
		"everything":        {env: variables, user: full, asked: "i1 i2 ui si x1 x2 ux def"},
		"default beats url": {env: "UV_INDEX_URL=@url", user: full, asked: "ui si ux udef"},
		"BOM and CRLF":      {user: "\ufeffindex-url = '@user'\r\n", asked: "si user"},
		"empty variables":   {env: "UV_INDEX=;UV_DEFAULT_INDEX=;UV_INDEX_URL=", asked: "si sys"},
		"arguments":         {env: variables, args: "--index @ai --extra-index-url=@ax -i @au", asked: "ai si ax def"},
		"the block's env":   {env: variables, block: "UV_INDEX=@b", asked: "b si x1 x2 def"},
		"a name twice":      {env: "UV_INDEX=n=@i", user: `index = [{ name = "n", url = "@user" }]`, asked: "i si sys"},
		"by name":           {env: "UV_DEFAULT_INDEX=n", user: named, asked: "si user"},
		"no files":          {env: "UV_NO_CONFIG=1;UV_INDEX_URL=@url", user: full, asked: "url"},
		"no system file":    {env: "UV_NO_SYSTEM_CONFIG=true", user: full, asked: "ui ux udef"},
		"one file":          {env: "UV_CONFIG_FILE=HOME/.config/uv/uv.toml", user: full, asked: "ui ux udef"},
		"credentials": {
			env: "UV_INDEX=a-b=@i;UV_INDEX_A_B_USERNAME=u;UV_INDEX_A_B_PASSWORD=p", asked: "i(u:p) si sys"},
		"no credentials for a manifest's URL": {
			env: "UV_INDEX_N_USERNAME=u;UV_INDEX_N_PASSWORD=p", args: "--index n=@i", asked: "i si sys"},

		"the first that has it": {env: "UV_INDEX=@i @has1 @has2", asked: "i has1", want: "1"},
		"and no other":          {env: "UV_INDEX=@has1 @has2", version: "2", asked: "has1", want: "no release matches"},
		"first match": {
			env: "UV_INDEX=@has1 @has2 @has3;UV_INDEX_STRATEGY=unsafe-first-match", version: ">1",
			asked: "has1 has2", want: "2"},
		"best match": {
			env: "UV_INDEX=@has1 @has2", user: "index-strategy = 'unsafe-best-match'", asked: "has1 has2 si sys", want: "2"},
		"a refusal ends it": {env: "UV_INDEX=@e403 @has2", asked: "e403", want: "refused access"},
		"unless ignored": {
			user:  `index = [{ url = "@e403", ignore-error-codes = [403] }, { url = "@has2" }]`,
			asked: "e403 has2", want: "2"},

		"links":         {env: "UV_FIND_LINKS=@links", want: "exact version"},
		"no index":      {args: "--no-index", want: "exact version"},
		"a folder":      {env: "UV_INDEX=./wheels", want: "exact version"},
		"a broken file": {user: "index-url = ", want: "uv.toml"},
	} {
		t.Run(name, func(t *testing.T) {
			var asked []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				index, status := strings.Split(r.URL.Path, "/")[1], http.StatusNotFound
				if user, password, ok := r.BasicAuth(); ok {
					index += "(" + user + ":" + password + ")"
				}
				asked = append(asked, index)
				if version, has := strings.CutPrefix(index, "has"); has {
					fmt.Fprintf(w, `<a href="f">pkg-%s.tar.gz</a>`, version)
					return
				}
				_, _ = fmt.Sscanf(index, "e%d", &status)
				w.WriteHeader(status)
			}))
			defer server.Close()
			home := t.TempDir()
			fill := strings.NewReplacer("@", server.URL+"/", "HOME", home).Replace
			for dir, text := range map[string]string{
				".config/uv": c.user, "system/uv": "index-url = '@sys'\nindex = [{ url = '@si' }]",
			} {
				if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
					t.Fatal(err)
				}
				write(t, filepath.Join(home, dir, "uv.toml"), fill(text))
			}
			host := spec.Host{Home: home, Env: strings.Split(fill("XDG_CONFIG_DIRS=HOME/system;"+c.env), ";")}
			block := spec.Server{Package: spec.Package{
				Registry: spec.PyPI, Name: "pkg", Version: c.version, RunnerArgs: spec.Literals(strings.Fields(fill(c.args))...),
			}}
			if name, value, ok := strings.Cut(fill(c.block), "="); ok {
				block = block.WithEnv(name, spec.Literal(value))
			}
			release, err := (&Client{Host: host}).Resolve(t.Context(), block.Wanted())
			if got := strings.Join(asked, " "); got != c.asked {
				t.Errorf("asked %q, want %q", got, c.asked)
			}
			wantsVersion := len(c.want) == 1
			if wantsVersion && release.Version != c.want || !wantsVersion && !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %q, %v; want %q", release.Version, err, c.want)
			}
		})
	}
}
