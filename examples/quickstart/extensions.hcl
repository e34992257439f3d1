# One server, one skill and one rule, for three apps. Nothing here needs the network to install.
apps = ["claude-code", "cursor", "codex"]

server "sequential-thinking" {
  source = "catalog:sequential-thinking"
}

skill "release-notes" {
  source = "./skills/release-notes"
}

rule "commit-style" {
  source = "./rules/commit-style.md"
}
