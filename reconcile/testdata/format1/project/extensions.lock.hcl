# Written by loadout apply. Do not edit.
format = 1

rule "small-changes" {
  source = "catalog:small-changes"
  release = "1"
  digest = "ac86b67879d19ccc4fe9fac2567088b8"
  outputs = {
    ".claude/rules/small-changes.md" = "ac86b67879d19ccc4fe9fac2567088b8"
    "AGENTS.md#small-changes" = "6380f5970ece5776da439fa57dbf4a8c"
  }
}

server "docs" {
  outputs = {
    "#server.docs" = "5ae6af54ad9e64ecc7a06fbcd749acf8"
    ".codex/config.toml#/mcp_servers/docs" = "a1d23b75711115a04cda63b06f2203de"
    ".mcp.json#/mcpServers/docs" = "683311274ac04f1949eef0b666817344"
  }
}

server "memory" {
  source = "catalog:memory"
  outputs = {
    "#server.memory" = "9e7e8a3337770c8b86d734cdf29dbd9f"
    ".codex/config.toml#/mcp_servers/memory" = "45e1a8d713acdcf62d1b5f8b16128822"
    ".mcp.json#/mcpServers/memory" = "ccc67212eeeb86b35973d17d7f28b5db"
  }
  definition {
    source = "npm:@modelcontextprotocol/server-memory"
    version = "2026.8.31"
    env = { MEMORY_FILE_PATH = "${server.data}/memory.jsonl" }
  }
}

skill "pdf" {
  outputs = {
    ".agents/skills/pdf/" = "84705135db1d9adffe59b56ea31e9bbe"
    ".claude/skills/pdf/" = "84705135db1d9adffe59b56ea31e9bbe"
  }
}
