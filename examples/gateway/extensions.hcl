# Three servers behind one entry. Their tools load on demand, and ask before they run.
apps = ["claude-code", "codex"]
mode = "gateway"

server "filesystem" {
  source       = "catalog:filesystem"
  always_allow = ["read_*", "list_*"]
}

server "memory" {
  source  = "catalog:memory"
  preload = true
}

server "playwright" {
  source    = "catalog:playwright"
  questions = "decline"
}
