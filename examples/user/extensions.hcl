# A user manifest. Copy it to ~/.config/loadout/extensions.hcl, then run: loadout apply --user
apps = ["claude-code", "codex", "cursor"]

workspace "client" {
  path = "~/src/client"
  off  = ["server.memory"]
}

server "memory" {
  source = "catalog:memory"
}

rule "tone" {
  content = "Answer briefly, and say what you did not check."
  apps    = ["claude-code", "codex"]
}
