# A baseline that many repositories share. Publish it with git, or with: loadout pack baseline --out baseline.zip
apps = ["claude-code", "codex"]

package "baseline" {
  source  = "./baseline"
  exclude = ["server.context7"]
}
