# A monorepo: a browser everywhere but in the API, and one rule for each service.
apps = ["claude-code", "codex"]

workspace "api" {
  path = "services/api"
  off  = ["server.playwright"]
}

workspace "web" {
  path = "services/web"
}

server "playwright" {
  source = "catalog:playwright"
}

rule "sql" {
  source     = "./services/api/conventions.md"
  workspaces = ["api"]
}

rule "components" {
  source     = "./services/web/conventions.md"
  workspaces = ["web"]
}
