server "context7" {
  summary  = "Current documentation and examples for libraries"
  category = "docs"
  url      = "https://mcp.context7.com/mcp"
}

server "everything" {
  summary  = "The reference server that exercises every MCP feature, for tests"
  category = "testing"
  source   = "npm:@modelcontextprotocol/server-everything"
  version  = "2026.8.31"
}

server "fetch" {
  summary  = "Fetch a web page as Markdown; it can reach internal addresses too"
  category = "web"
  source   = "pypi:mcp-server-fetch"
  version  = "2026.10.24"
}

server "filesystem" {
  summary  = "Read, write and search files in the workspace"
  category = "files"
  source   = "npm:@modelcontextprotocol/server-filesystem"
  version  = "2026.8.31"
  args     = ["."]
}

server "github" {
  summary  = "Repositories, issues, pull requests and workflow runs on GitHub"
  category = "code"
  hint     = "Create a token at https://github.com/settings/personal-access-tokens"
  url      = "https://api.githubcopilot.com/mcp/"
  headers  = { Authorization = "Bearer ${env("GITHUB_PERSONAL_ACCESS_TOKEN")}" }
}

server "memory" {
  summary  = "A knowledge graph that lasts between conversations, kept per workspace"
  category = "reasoning"
  source   = "npm:@modelcontextprotocol/server-memory"
  version  = "2026.8.31"
  env      = { MEMORY_FILE_PATH = "${server.data}/memory.jsonl" }
}

server "playwright" {
  summary  = "Drive a browser through the page's accessibility tree"
  category = "browser"
  hint     = "It needs a browser: npx playwright install chrome"
  source   = "npm:@playwright/mcp"
  version  = "0.0.83"
}

server "sequential-thinking" {
  summary  = "A scratch pad for working through a problem step by step"
  category = "reasoning"
  source   = "npm:@modelcontextprotocol/server-sequential-thinking"
  version  = "2026.8.31"
}
