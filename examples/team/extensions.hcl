# A team with secrets. Only references are committed, and each app gets them in its own syntax.
apps = ["claude-code", "codex", "cursor"]

# Needs GITHUB_PERSONAL_ACCESS_TOKEN in the environment.
server "github" {
  source = "catalog:github"
}

# Needs: loadout secret set STAGING_DSN
server "db" {
  source     = "catalog:dbhub"
  env        = { DSN = secret("STAGING_DSN") }
  deny_tools = ["execute_sql"]
}

server "docs" {
  url     = "https://mcp.example.com/mcp"
  headers = { Authorization = "Bearer ${command_output("op", "read", "op://team/docs/token")}" }
}

package "quality" {
  source = "catalog:quality"
}
