# What a platform team gives every laptop. Each one runs: loadout watch --from URL
# Local and catalog sources need no lock.
apps = ["claude-code", "cursor", "codex"]

server "sequential-thinking" {
  source = "catalog:sequential-thinking"
}

skill "incident-notes" {
  source = "./skills/incident-notes"
}

rule "production" {
  source = "./rules/production.md"
}
