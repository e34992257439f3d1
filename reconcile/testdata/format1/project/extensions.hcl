apps = ["claude-code", "codex"]
server "memory" { source = "catalog:memory" }
server "docs" {
  url     = "https://example.com/mcp"
  headers = { Authorization = "Bearer ${env("TOKEN")}" }
}
skill "pdf" { source = "./pdf" }
rule "small-changes" { source = "catalog:small-changes" }
