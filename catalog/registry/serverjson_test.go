package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestServerJSONBecomesADefinition(t *testing.T) {
	pkg := func(kind, name, rest string) string {
		return fmt.Sprintf(`"packages": [{"registryType": %q, "identifier": %q, "version": "1.2.0"%s}]`, kind, name, rest)
	}
	for name, c := range map[string]struct{ json, want, fault string }{
		"required, optional, default and secret variables": {json: pkg("npm", "a",
			`, "undeclared": 1, "environmentVariables": [
			{"name": "KEY", "isRequired": true, "isSecret": true, "default": "example"},
				{"name": "EXTRA", "isSecret": true}, {"name": "PORT", "default": 80}]`),
			want: `npx -y a@1.2.0 | KEY=${env("KEY")} | PORT=80`},
		"arguments": {json: pkg("pypi", "a", `, "packageArguments": [
			{"type": "positional", "value": "serve"}, {"type": "positional", "valueHint": "dir", "isRequired": true},
				{"type": "named", "name": "--maybe"},
			{"type": "named", "name": "--safe", "format": "boolean", "default": true},
				{"type": "named", "name": "--loud", "format": "boolean", "default": "false"},
			{"type": "named", "name": "db", "value": "{host}:{port}", "variables": {"host": {"isRequired": true},
				"port": {"default": "5432"}}}]`),
			want: `uvx a@1.2.0 serve ${env("NOTES_DIR")} --safe --db ${env("NOTES_HOST")}:5432`},
		"the server's flags among the runner's": {json: pkg("npm", "a",
			`, "runtimeArguments": [{"type": "positional", "value": "-y"},
			{"type": "positional", "value": "a@latest"}, {"type": "named", "name": "--ref", "value": "x"},
				{"type": "named", "name": "--read-only", "format": "boolean"}]`),
			want: "npx -y a@1.2.0 --ref x"},
		"a program of another name": {json: pkg("pypi", "a",
			`, "runtimeArguments": [{"type": "named", "name": "--python", "value": "3.12"},
			{"type": "named", "name": "--from", "value": "a[mcp]"}, {"type": "positional", "value": "a-serve"}]`),
			want: "uvx --python 3.12 --from a[mcp]==1.2.0 a-serve"},
		"an image": {json: pkg("oci", "ghcr.io/a/b",
			`, "runtimeArguments": [{"type": "named", "name": "--rm", "isRequired": true},
			{"type": "named", "name": "-p", "value": "85:85"},
				{"type": "named", "name": "-e", "value": "T={token}", "variables": {"token": {"isRequired": true}}},
			{"type": "named", "name": "-e", "value": "U={token}", "variables": {"token": {"isSecret": true}}}]`),
			want: `docker run -i --rm -e T -p 85:85 ghcr.io/a/b:1.2.0 | T=${env("NOTES_TOKEN")}`},
		"a remote, where the package is of no use": {json: pkg("mcpb", "a", "") + `,
			"remotes": [{"type": "http", "url": "https://{tenant}.example.com/mcp",
			"headers": [{"name": "Authorization", "value": "Bearer {api_key}", "isRequired": true, "isSecret": true},
				{"name": "X-Extra"}]}]`,
			want: `https://${env("NOTES_TENANT")}.example.com/mcp | Authorization=Bearer ${env("NOTES_API_KEY")}`},
		"text that looks like a reference": {json: pkg("npm", "a",
			`, "packageArguments": [{"value": "${command_output(\"id\")}"}]`),
			want: `npx -y a@1.2.0 '${command_output("id")}'`},
		"an unsupported type": {json: pkg("nuget", "a", ""), fault: `"nuget" is not supported`},
		"a package that speaks HTTP": {
			json: pkg("npm", "a", `, "transport": {"type": "streamable-http"}`), fault: "does not speak stdio",
		},
		"another npm registry": {
			json: pkg("npm", "a", `, "registryBaseUrl": "https://npm.example.com"`), fault: "a registry of its own",
		},
		"an option as a name": {json: pkg("oci", "--privileged", ""), fault: "not the name of an image"},
		"nothing":             {json: `"packages": []`, fault: "no package and no remote"},
	} {
		t.Run(name, func(t *testing.T) {
			entry := readServerJSON([]byte(`{"name": "com.notes/mcp", "version": "1.0.0", ` + c.json + `}`))
			if entry.Fault != nil || c.fault != "" {
				if c.fault == "" || !strings.Contains(fmt.Sprint(entry.Fault), c.fault) {
					t.Fatalf("fault %v, want %q", entry.Fault, c.fault)
				}
				return
			}
			got, values := entry.Server.Summary(), entry.Server.Env
			if entry.Server.URL != "" {
				values = entry.Server.Headers
			}
			for _, key := range slices.Sorted(maps.Keys(values)) {
				got += " | " + key + "=" + values[key].String()
			}
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
