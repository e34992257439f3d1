package tidy

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

// build reads "env K=V", "header K=V", "url U" or arguments with | between them.
func build(text string) spec.Server {
	kind, rest, _ := strings.Cut(text, " ")
	name, value, _ := strings.Cut(rest, "=")
	switch kind {
	case "env":
		return spec.Server{Command: "x", Env: map[string]spec.Value{name: spec.Value(value)}}
	case "header":
		return spec.Server{URL: "https://h.test", Headers: map[string]spec.Value{name: spec.Value(value)}}
	case "url":
		return spec.Server{URL: spec.Value(rest)}
	}
	return spec.Server{Command: "x", Args: spec.Literals(strings.Split(text, "|")...)}
}

func TestSecrets(t *testing.T) {
	const random = "q7Zp2Lx9Vb4Nc8Rt1Yw6"
	// Each secret stands in «», after the variable that takes its place.
	for _, marked := range []string{
		"env API_KEY=«API_KEY abc»", "env PGPASSWORD=«PGPASSWORD 123456»", "env THING=«THING a1b2c3d4»",
		"env apiKey=«apiKey abc»",
		"env AWS_SECRET_ACCESS_KEY=«AWS_SECRET_ACCESS_KEY /" + random + "»", "env my.token=«DB_MY_TOKEN abc»",
		"env DATABASE_URL=«DATABASE_URL postgres://me:p@ss/w@h:5432/d»", "env CONN=«CONN Server=h;User Id=me;Password=abc;»",
		"env HOOK_URL=«HOOK_URL https://h.test/services/T0/" + random + "»", "env TEAM=«TEAM <YOUR_TEAM>»",
		"env X=«X your-api-key»",
		`env HEADERS={"Authorization": "Bearer «DB_TOKEN abc»", "Notion-Version": "2022-06-28"}`,
		`env U=https://${env("HOST")}/?token=«DB_TOKEN abc»`, "env SESSION_ID=«SESSION_ID abc»",
		"header Authorization=Bearer «DB_TOKEN abc»", "header authorization=Basic «DB_TOKEN YTpi»",
		"header X-Api-Key=«DB_API_KEY abc»",
		"header Cookie=«DB_COOKIE a=b; c=d»", "header X-Custom=«DB_CUSTOM " + random + "»",
		"url https://h.test/mcp?apiKey=«DB_API_KEY abc»&profile=dev", "url https://h.test/s/«DB_TOKEN " + random + "»/mcp",
		"url https://me:«DB_PASSWORD abc»@h.test/mcp", "url https://«DB_TOKEN abc»@h.test/mcp",
		"url https://h.test/«DB_API_KEY <YOUR_API_KEY>»/sse",
		"url https://h.test/«DB_TOKEN 123e4567-e89b-42d3-a456-426614174000»",
		"url https://h.test/?config=«DB_CONFIG " + random + "==»",
		"--api-key|«DB_API_KEY abc»", "--token=«DB_TOKEN abc»", "-e|MY_TOKEN=«MY_TOKEN abc»", "--env=MY_TOKEN=«MY_TOKEN abc»",
		"--header|Authorization: Bearer «DB_TOKEN abc»", "--header|X-Api-Key:«DB_API_KEY abc»",
		"--header=Authorization:Bearer «DB_TOKEN abc»",
		"postgresql://me:«DB_PASSWORD abc»@h/d", "redis://:«DB_PASSWORD abc»@h", "me:«DB_PASSWORD abc»@tcp(h:3306)/d",
		`--config|{"nested":{"apiKey":"«DB_API_KEY abc»"},"n":"one"}`, "«DB_TOKEN " + random + "»", "--team|«DB_TEAM <id>»",
		"-c|MY_KEY=«DB_MY_KEY abc» run --password '«DB_PASSWORD a b»'", "--token|«DB_TOKEN one»|--token|«DB_TOKEN_2 two»",
		"--url=https://h.test/?key=«DB_KEY abc»", "«DB_TOKEN ghp_" + strings.Repeat("a", 36) + "»",

		"env LOG_LEVEL=debug", "env PORT=8080", "env AWS_REGION=us-east-1", "env MAX_TOKENS=4096", "env AUTH_MODE=basic",
		"env USE_AUTH=true",
		"env GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json", "env TOKEN_FILE=./token",
		"env BASE_URL=https://api.h.test/v1", "env API_KEY=",
		"env MODEL=claude-3-5-sonnet-20241022", "env SLACK_TEAM_ID=T01AB2CD3", `env TOKEN=${env("OTHER")}`,
		"env PATH=/usr/bin:/bin", "env NODE_OPTIONS=--max-old-space-size=4096",
		`header Authorization=Bearer ${env("T")}`, "header Accept=application/json",
		"url https://h.test:8443/@scope/server/mcp?toolsets=a,b",
		"-y|@modelcontextprotocol/server-filesystem@2025.1.14|/tmp/" + random + `|C:\Users\me\My Files`, "--no-auth|serve",
		"--auth|--port|80",
		"-e|GITHUB_TOKEN|ghcr.io/github/github-mcp-server", "mcp/auth:1.2", "img@sha256:" + strings.Repeat("a1", 32),
		"postgresql://me@localhost/d",
		"--from|git+https://h.test/a/b@" + strings.Repeat("a1", 20), "--transport|stdio|price: $5",
		"awslabs.s3-tables-mcp-server@latest",
	} {
		var before, after string
		var values []string
		for i, piece := range strings.FieldsFunc(" "+marked, func(c rune) bool { return c == '«' || c == '»' }) {
			if variable, value, _ := strings.Cut(piece, " "); i%2 == 1 {
				before, after, values = before+value, after+"${env(\""+variable+"\")}", append(values, value)
			} else {
				before, after = before+piece, after+piece
			}
		}
		input := build(before[1:])
		got, moved := Secrets("db", input)
		shown := func(s spec.Server) string {
			return fmt.Sprint(s.URL, s.Args, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
		}
		var taken []string
		for _, m := range moved {
			taken = append(taken, m.Value())
		}
		if shown(got) != shown(build(after[1:])) || !slices.Equal(taken, values) {
			t.Errorf("%s\n gave %s and took %q", marked, shown(got), taken)
		}
		again, more := Secrets("db", got)
		if len(more) > 0 || !reflect.DeepEqual(again, got) || !reflect.DeepEqual(input, build(before[1:])) {
			t.Errorf("%s: the input changed, or a second pass gave %s", marked, shown(again))
		}
	}
}

func TestMovedNeverShowsItsValue(t *testing.T) {
	_, moved := Secrets("db", build("env API_KEY=hunter2"))
	encoded, _ := json.Marshal(moved)
	text := fmt.Sprintf("%v %+v %#v %s", moved, moved, moved, encoded)
	if strings.Contains(text, "hunter2") || moved[0].Placeholder {
		t.Error(text)
	}
}

func TestSource(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @a/b@1.2.3 --ro":                    "npm:@a/b 1.2.3  [] [--ro] map[]",
		"cmd /c npx b@latest":                       "npm:b   [] [] map[]",
		"npx --yes --package=b@^1 tool x":           "npm:b ^1 tool [] [x] map[]",
		"uvx --python 3.12 --from b==1.0.0 tool":    "pypi:b 1.0.0 tool [--python 3.12] [] map[]",
		"docker run -i --rm -e A=1 -v a:b img:1 go": "oci:img:1   [-v a:b] [go] map[A:1]",
		"npx tsx server.ts":                         "",
		"npx -y github:a/b":                         "",
		"npx -y --registry r b":                     "",
		"npx -y ./b":                                "",
		"npx":                                       "",
		"uvx --from git+https://h.test/b tool":      "",
		"uvx b[extra]":                              "",
		"docker run -i img":                         "",
		"docker run -i --rm --gpus all img":         "",
	} {
		all := spec.Literals(strings.Fields(line)...)
		input := spec.Server{Command: all[0], Args: all[1:]}
		s := Source(input)
		got := fmt.Sprintf("%s %s %s %v %v %v", s.Package.Source(), s.Package.Version, s.Package.Bin, s.Package.RunnerArgs,
			s.Args, s.Env)
		if want == "" && !reflect.DeepEqual(s, input) || want != "" && got != want {
			t.Errorf("%s gave %s", line, got)
		}
	}
}

func TestName(t *testing.T) {
	for text, want := range map[string]string{
		"GitHub": "github", "(Café Zürich!)": "cafe-zurich", "Český": "cesky", "@a/b.c": "a-b-c",
		"_my_db": "my_db", "NUL": "nul-1",
	} {
		if got := Name(text); got != want {
			t.Errorf("Name(%q) = %q", text, got)
		}
	}
	for _, text := range []string{"", "天气", strings.Repeat("a-", 90)} {
		if name := Name(text); spec.CheckName(name) != nil || name != strings.ToLower(name) || name == Name("地图") {
			t.Errorf("Name(%q) = %q", text, name)
		}
	}
}
